// The second half of detection, on lists alone: candidates in, nuclei out, as a stream.
#pragma once

#include <cstddef>
#include <vector>

#include "methods/nuclei/candidate.h"
#include "methods/nuclei/detector.h"
#include "methods/nuclei/wavefront.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

/// How far threads may run ahead of the competition, in tiles a thread.
constexpr std::size_t kTilesAhead = 16;

/// One Wavefront over the whole slide. It holds a row of tiles' candidates and a few rows of blocks
/// above them. Calls come one at a time, and use parallel_for.
class Competition {
 public:
  /// The detector must outlive it.
  Competition(const Detector& detector, NucleiSink sink);

  /// Tiles come in rising order. One that is left out has no candidates.
  void add(std::size_t tile, std::vector<Candidate> candidates);

  /// Passes on the remaining nuclei.
  NucleiSummary finish();

 private:
  const Detector& detector_;
  RowGrid grid_;
  Wavefront wavefront_;
  std::size_t next_tile_ = 0;
};

}  // namespace smalti::nuclei
