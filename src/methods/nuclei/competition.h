// The second half of detection, on lists alone: candidates in, nuclei out, as a stream.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "methods/nuclei/candidate.h"
#include "methods/nuclei/detector.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

/// Gets the nuclei in their one order, some at a time, on the thread that calls add() or finish().
using NucleiSink = std::function<void(std::span<const Nucleus>)>;

/// It holds a row of tiles' candidates and a band above them. Calls come one at a time, and use
/// parallel_for.
class Competition {
 public:
  /// The detector must outlive it.
  Competition(const Detector& detector, NucleiSink sink);
  ~Competition();

  /// Tiles come in rising order. One that is left out has no candidates.
  void add(std::size_t tile, std::vector<Candidate> candidates);

  /// Passes on the remaining nuclei.
  NucleiSummary finish();

 private:
  class Wavefront;
  std::unique_ptr<Wavefront> wavefront_;
};

}  // namespace smalti::nuclei
