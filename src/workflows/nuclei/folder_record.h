// Which slides of a folder are done, so that a job that was stopped goes on with the others.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "smalti/nuclei_files.h"
#include "workflows/nuclei/slide_folder.h"
#include "workflows/nuclei/tile_store.h"

namespace smalti::nuclei {

struct Outcome {
  /// Nothing if the slide is bad.
  std::optional<NucleiReport> report;
  std::string failure;
  /// Of the outputs as they were written.
  std::string identity;
};

inline auto fields(Outcome& o) { return std::tie(o.report, o.failure, o.identity); }

std::string outputs_identity(const NucleiFiles& files);

/// A TileStore with records for slides. One counts only while the slide and its regions are as they
/// were.
class FolderRecord {
 public:
  /// It lies in the job's first folder of outputs, which must exist.
  FolderRecord(const NucleiFiles& job, const NucleiOptions& options, const std::string& format);

  const std::filesystem::path& path() const { return path_; }

  /// That of an earlier run, if its outputs are still as it left them.
  std::optional<NucleiReport> report(const FolderEntry& slide, const NucleiFiles& files) const;
  /// Whether an earlier run began the slide when it had no outputs, and any that it has now are of
  /// that run's last moments. They were then written, but not yet recorded.
  bool takes_back(const FolderEntry& slide, const NucleiFiles& files);

  void begin(const FolderEntry& slide, const NucleiFiles& files);
  void end(const FolderEntry& slide, const NucleiFiles& files, const Outcome& outcome);
  void discard() { store_.discard(); }

 private:
  std::filesystem::path path_;
  std::chrono::nanoseconds last_record_;
  TileStore store_;
};

}  // namespace smalti::nuclei
