#include "smalti/nuclei.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "core/execution.h"
#include "core/image_checks.h"
#include "core/option_types.h"
#include "core/pipeline.h"
#include "methods/nuclei/competition.h"
#include "methods/nuclei/detector.h"
#include "methods/nuclei/exposure.h"
#include "methods/nuclei/lighting.h"

namespace smalti {
namespace {

/// Smaller tiles spend more on margins, and are worth it where threads would else be idle.
int tile_size_for(const nuclei::Frame& frame, std::size_t threads) {
  int side = nuclei::kDefaultTileSize;
  while (threads > 1 && side > 256 && nuclei::TileGrid(frame, side).size() < 2 * threads) side /= 2;
  return side;
}

}  // namespace

OptionTable option_table(NucleiOptions& options) {
  return {
      preset_option(options.preset),
      number_option("min-score", "The least score of a nucleus; lower finds more, and more wrongly",
                    options.min_score, 0.15, 0.99),
      number_option("overlap",
                    "The part of the smaller of two nuclei that they may share; 0.35, or 0.05 with "
                    "the paper's preset",
                    options.overlap, 0, 0.9),
      integer_option("iterations", "Rounds of birth and death; 4, or 16 with the paper's preset",
                     options.iterations, 1, 200),
      integer_option("seed", "Keys the random births and deaths", options.seed, 0, INT_MAX),
      integer_option("tile-size",
                     "A tile's side in pixels of 0.5 um; it does not change the result",
                     options.tile_size, 1, 8192),
  };
}

NucleiResult detect_nuclei(PictureView picture, PixelSize pixel, const NucleiOptions& options,
                           const Context& context) {
  require_image(picture, 4, "the picture");
  const nuclei::Frame frame(picture.width, picture.height, pixel);
  const nuclei::Lighting lighting(picture);
  lighting.require_brightfield("the picture", pixel.x);
  const double gain = nuclei::gain_of(picture);
  const nuclei::Level level{picture.width, picture.height};
  NucleiResult result;
  run_job(context, [&] {
    const std::size_t threads = thread_count(context);
    NucleiOptions tiled = options;
    tiled.tile_size = options.tile_size.value_or(tile_size_for(frame, threads));
    nuclei::Detector detector(frame, tiled, context);
    detector.set_gain(gain);
    result.device = detector.device();
    nuclei::Competition competition(detector, [&](std::span<const Nucleus> found) {
      result.nuclei.insert(result.nuclei.end(), found.begin(), found.end());
    });

    const std::size_t tiles = detector.grid().size();
    Progress progress(context, "nuclei", tiles);
    parallel_for_in_order(
        tiles, nuclei::kTilesAhead * threads,
        [&](std::size_t tile) {
          throw_if_cancelled(context);
          return detector.candidates(tile, level, picture.crop(detector.source(tile, level)));
        },
        [&](std::size_t tile, std::vector<nuclei::Candidate> candidates) {
          competition.add(tile, std::move(candidates));
          progress.advance();
        });
    result.summary = competition.finish();
  });
  if (lighting.has_contrast()) result.warnings = lighting.warnings(result.summary.nuclei, gain);
  return result;
}

}  // namespace smalti
