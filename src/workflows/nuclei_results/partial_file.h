// Where an output grows during a long job.
#pragma once

#include <filesystem>
#include <string_view>

namespace smalti {

/// ".NAME.suffix" beside an output. A long name is shortened, and stays unlike those of others.
std::filesystem::path hidden_beside(const std::filesystem::path& output, std::string_view suffix);

/// An empty, hidden file beside an output. Its name follows from the output's, so a job that is run
/// again takes over the gigabytes that a killed one left.
class PartialFile {
 public:
  /// Throws Error if it cannot be made, or if another job is writing it.
  explicit PartialFile(const std::filesystem::path& output);
  /// Removes it, unless it was moved.
  ~PartialFile();
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Within its file system.
  void move_to(const std::filesystem::path& path);

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace smalti
