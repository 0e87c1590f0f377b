// A file that threads read at once, at any offset.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace smalti {

/// Its functions throw InputError, with the cause alone.
class SourceFile {
 public:
  explicit SourceFile(const std::filesystem::path& path);
  ~SourceFile();
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

  std::uint64_t size() const { return size_; }
  /// Throws unless the file has these bytes.
  void require(std::uint64_t offset, std::uint64_t count) const;
  void read(std::uint64_t offset, std::span<std::uint8_t> bytes) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace smalti
