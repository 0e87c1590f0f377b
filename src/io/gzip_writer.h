// Compressing bytes into a file, in constant memory and on the job's threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/file_writer.h"
#include "io/packet.h"

namespace smalti {

/// Appends one gzip member to a file, which must outlive it. The result depends on the bytes alone,
/// not on how they are split between calls or on threads.
class GzipWriter {
 public:
  explicit GzipWriter(FileWriter& file);

  void write(const void* bytes, std::size_t count);
  void finish();

  /// Compresses bytes for append(), on any thread or machine. The file then depends on these
  /// pieces.
  static Bytes compress(std::span<std::uint8_t> bytes);
  void append(std::span<const std::byte> compressed);

 private:
  void deflate(bool last);

  FileWriter& file_;
  std::vector<std::uint8_t> waiting_;
  std::uint32_t checksum_ = 0;
  std::uint32_t length_ = 0;  // Modulo 4 GB, as the format has it.
};

}  // namespace smalti
