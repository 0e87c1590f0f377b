// The hidden files that a job works in. Their names follow from an output's, so the same job finds
// what a killed one left, and a lock keeps it from those of a job that is still running.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/file_writer.h"

namespace smalti {

/// The output's name between these two, in its folder. A long name is shortened, and stays unlike
/// those of others.
std::filesystem::path named_after(const std::filesystem::path& output, std::string_view prefix,
                                  std::string_view suffix);

/// Opens or makes a file for its owner alone, and locks it until it is closed. Whoever removes it
/// must hold it. Null, with errno set, on failure: EWOULDBLOCK if another job holds it. Where the
/// file system has no locks, it goes without.
File open_locked(const std::filesystem::path& path);

/// The hidden folder in which a StagingFolder for this output lies. Making one empties it.
std::filesystem::path staging_place(const std::filesystem::path& output);

/// An empty folder beside an output, in which outputs grow until they are whole. Its own name is
/// unique. So where locks do not reach, a second job makes the first fail, and neither can take the
/// other's unfinished file for its own.
class StagingFolder {
 public:
  /// Throws Error if it cannot be made, or if another job is writing that output.
  explicit StagingFolder(const std::filesystem::path& output);
  /// Removes it, with all that it holds.
  ~StagingFolder();
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  void release();

  std::filesystem::path place_;
  std::filesystem::path path_;
  std::filesystem::path lock_path_;
  File lock_;
};

}  // namespace smalti
