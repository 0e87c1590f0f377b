// Compressing bytes into a file, in constant memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "io/file_writer.h"

struct isal_zstream;

namespace smalti {

/// Appends one gzip member to a file, which must outlive it.
class GzipWriter {
 public:
  explicit GzipWriter(FileWriter& file);
  ~GzipWriter();

  /// `count` is less than 4 GB.
  void write(const void* bytes, std::size_t count);
  void finish();

 private:
  void deflate();

  FileWriter& file_;
  std::vector<std::uint8_t> tables_;
  std::vector<std::uint8_t> output_;
  std::unique_ptr<isal_zstream> stream_;
};

}  // namespace smalti
