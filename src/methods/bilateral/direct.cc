#include "methods/bilateral/direct.h"

#include <algorithm>

#include "core/execution.h"
#include "methods/bilateral/gpu/direct.h"
#include "simd/denormals.h"

namespace smalti::bilateral_filter {
namespace {

void filter_on_processor(const DirectJob& job) {
  const TileFilter in_bytes = byte_filter(job);
  const TileFilter in_floats = float_filter(job);

  // The tiles do not depend on the threads, so neither does the order of any sum. The float kernels
  // repeat work in a tile's margins, and the byte kernel only reads them again.
  const int radius = job.spatial.radius();
  const int width = kTileSpan - 2 * round_up(radius, kTileStep);
  const int height = in_bytes ? std::max(36, 4 * radius) : std::clamp(10 * radius, 136, 256);
  const std::vector<Rectangle> tiles = cut_into_tiles(job.images.image, width, kTileStep, height);
  Progress progress(job.context, "filtering", tiles.size());
  parallel_for(tiles.size(), [&](std::size_t i) {
    {
      [[maybe_unused]] const FlushDenormals flush;
      if (!in_bytes || !in_bytes(tiles[i])) in_floats(tiles[i]);
    }
    progress.advance();
  });
}

}  // namespace

BilateralSummary filter_directly(const Images& images, const Settings& settings,
                                 const Context& context) {
  WeightSpace space = settings.options.weights.value_or(WeightSpace::kRgb);
  if (images.guide.colours() == 1 && space != WeightSpace::kLab) space = WeightSpace::kRgb;
  const bool whole = space == WeightSpace::kRgb && !images.guide.is_float();
  DirectJob job{images, settings, context, space, SpatialWeights(settings)};
  if (settings.options.range_function || (whole && images.guide.sample_bytes == 1)) {
    job.range = RangeTable(settings, images.guide, whole);
  }
  if (context.device != "cpu") return filter_on_gpu(job);
  filter_on_processor(job);
  return {"cpu"};
}

}  // namespace smalti::bilateral_filter
