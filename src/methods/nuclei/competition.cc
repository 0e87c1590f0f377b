#include "methods/nuclei/competition.h"

#include <fmt/format.h>

#include <utility>

#include "smalti/error.h"

namespace smalti::nuclei {

Competition::Competition(const Detector& detector, NucleiSink sink)
    : detector_(detector),
      grid_(detector),
      wavefront_(detector, {{0, grid_.count}}, std::move(sink)) {}

void Competition::add(std::size_t tile, std::vector<Candidate> candidates) {
  if (tile < next_tile_ || tile >= detector_.grid().size()) {
    throw Error(fmt::format("tile {} is out of order", tile));
  }
  next_tile_ = tile + 1;
  wavefront_.complete(grid_.rows_of(detector_.grid().tile(tile)).begin);
  wavefront_.add(tile, std::exchange(candidates, {}));
}

NucleiSummary Competition::finish() {
  next_tile_ = detector_.grid().size();
  wavefront_.complete(grid_.count);
  return wavefront_.tally().summary(grid_.steps / 2);
}

}  // namespace smalti::nuclei
