// One slide's job, on one machine or on a team of ranks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "smalti/nuclei_files.h"
#include "workflows/cluster/team.h"

namespace smalti::nuclei {

/// What one rank did.
struct RankReport {
  std::string host;
  std::string device;
  int threads = 0;
  std::int64_t tiles = 0;
  int bands = 0;
  /// Processor time, after the tissue mask.
  struct Seconds {
    double search = 0;
    double competition = 0;
    double formatting = 0;
    double writing = 0;
    /// These, and messages and keeping tiles.
    double all = 0;
  } seconds;
  /// To any rank, itself too.
  struct Sent {
    std::int64_t candidates = 0;
    std::int64_t borders = 0;
    std::int64_t finished_tiles = 0;
    std::int64_t results = 0;
    std::int64_t all = 0;
  } bytes;
  std::int64_t peak_memory = 0;  ///< In bytes.
};

struct SlideReport : NucleiReport {
  /// Empty on one machine.
  std::vector<RankReport> ranks;
  /// Before the first tile, and after the last nucleus.
  double prepare_seconds = 0;
  double finish_seconds = 0;
};

/// nuclei_files(), as one round of the team. Only the leader writes, and only its report counts.
/// Requires ranks that have the same options.
SlideReport run_slide(cluster::Team& team, const NucleiFiles& files, const NucleiOptions& options,
                      const Context& context);

/// All but the slide that has a bearing on the outputs: each option, the version and the model.
std::vector<std::string> facts_of(NucleiFiles files, NucleiOptions options);

}  // namespace smalti::nuclei
