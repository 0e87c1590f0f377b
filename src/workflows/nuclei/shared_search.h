// The search and the competition of one slide on many ranks. docs/cluster.md has the design.
#pragma once

#include "methods/nuclei/wavefront.h"
#include "workflows/cluster/team.h"
#include "workflows/nuclei/slide_job.h"
#include "workflows/nuclei/tile_search.h"
#include "workflows/nuclei/tile_store.h"
#include "workflows/nuclei_results/result_sink.h"

namespace smalti::nuclei {

/// What a rank has ready before the first tile.
struct Search {
  bool is_kept(std::size_t tile) const { return store != nullptr && store->has(tile); }

  const Detector& detector;
  const TileSearch& slide;
  /// Those that may have candidates, in rising order.
  std::vector<std::size_t> tiles;
  /// Null but on the leader of a job that has outputs.
  TileStore* store;
  ResultSink& sink;
  const Context& context;
};

struct Found {
  NucleiSummary summary;
  /// The working pixels that were searched.
  std::int64_t area = 0;
  RankReport own_part;
};

/// Every rank calls it, within a round. The leader's sink gets all nuclei, and the leader alone
/// learns the summary and the area.
Found search_together(cluster::Team& team, const Search& search);

}  // namespace smalti::nuclei
