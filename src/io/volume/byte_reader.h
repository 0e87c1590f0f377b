// Reading a file's bytes in order, compressed or not, in constant memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "io/file_writer.h"

struct inflate_state;

namespace smalti {

/// Throws InputError, with the cause alone, unless the path is a regular file with bytes in it.
std::uint64_t readable_size(const std::filesystem::path& path);

/// Throws InputError with the cause alone; the caller names the file.
class ByteReader {
 public:
  /// Starts at `offset` in the file. Compressed bytes are a zlib stream or gzip members.
  ByteReader(const std::filesystem::path& path, std::uint64_t offset, bool compressed);
  ~ByteReader();

  /// Reads exactly `count` bytes, which is less than 4 GB.
  void read(void* bytes, std::size_t count);
  void skip(std::uint64_t count);
  /// Reads to the end, where the checksum is, and returns how many bytes were left.
  std::uint64_t finish();

 private:
  std::size_t read_some(void* bytes, std::size_t count);
  std::size_t read_file(void* bytes, std::size_t count);
  void top_up();
  bool at_gzip_member() const;

  File file_;
  std::vector<std::uint8_t> input_;
  std::unique_ptr<inflate_state> inflate_;
};

/// Whether the file starts as gzip does.
bool is_gzip(const std::filesystem::path& path);

}  // namespace smalti
