// Outputs that appear whole or not at all.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

namespace smalti {

/// The files that one job writes: declare() each before the work starts, write each to the path
/// that stage() gives, then commit(). Any thread may call any of the three.
class OutputFiles {
 public:
  /// `force` allows existing files to be replaced, but never one of the `inputs`.
  OutputFiles(bool force, std::vector<std::filesystem::path> inputs);
  /// Removes whatever was staged and not committed.
  ~OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  /// Throws InputError if the output exists and may not be replaced, is an input under any name,
  /// is declared already, is not a regular file, or lies in a folder that is missing or cannot be
  /// written to. Leaves nothing on the disk.
  void declare(const std::filesystem::path& output);

  /// Where to write a declared output: the same file name, in a hidden folder beside it. Write
  /// with FileWriter, so that a short write throws.
  std::filesystem::path stage(const std::filesystem::path& output);

  /// Flushes the staged files to the disk, then moves them into place. If one cannot be flushed
  /// (Error), or its name has been taken meanwhile and `force` is off (InputError), none is moved.
  void commit();

 private:
  struct Output {
    std::filesystem::path given;
    std::filesystem::path staged;  // Empty unless it is waiting for commit().
  };

  void remove_staging();

  bool force_;
  std::vector<std::filesystem::path> inputs_;
  std::map<std::filesystem::path, Output> outputs_;                 // By destination.
  std::map<std::filesystem::path, std::filesystem::path> staging_;  // By destination folder.
  std::mutex mutex_;
};

}  // namespace smalti
