// A job's end of its batch's journal.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "io/record/job_inputs.h"

namespace smalti::record {

/// Tells the batch what its arguments do not. Any thread may call it.
class BatchLink {
 public:
  /// Whether a batch started this process.
  static bool exists();

  /// Teaches `checksums`, which must outlive it, what the batch knows.
  explicit BatchLink(Checksums& checksums);

  /// Before the work. `declared` may have files that the job looks for in vain.
  void will_read(const Paths& declared, const Input& indirect);
  /// For a file that is about to be moved into place.
  static void will_make(const std::filesystem::path& file, const std::string& checksum);
  /// After the work. `kept` are outputs, or folders of them, that the job found done.
  void finish(const Paths& kept);

 private:
  Checksums& checksums_;
  std::map<std::string, std::string> stamps_;   // By file; empty for one that is absent.
  std::map<std::string, std::string> folders_;  // Checksums, by folder.
  std::mutex mutex_;
};

}  // namespace smalti::record
