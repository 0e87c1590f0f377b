// Writing bytes to a file, with every failure reported. Libraries encode into memory and their
// bytes go through here, because several of them ignore a full disk.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>

namespace smalti {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Throws Error: "cannot write <path>: <the system's text for `error`>".
[[noreturn]] void fail_to_write(const std::filesystem::path& path, int error);

/// Each function throws Error if it fails.
class FileWriter {
 public:
  /// Creates the file, or empties it.
  explicit FileWriter(std::filesystem::path path);
  void write(const void* bytes, std::size_t count);
  /// The file is complete only once this has returned.
  void close();

 private:
  std::filesystem::path path_;
  File file_;
};

}  // namespace smalti
