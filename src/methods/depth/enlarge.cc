#include "methods/depth/enlarge.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/depth/enlarge.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/depth/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {

constexpr int kTileWidth = 256;
constexpr int kTileHeight = 64;
constexpr int kMargin = 2;

Tiling enlarging_tiles(PictureView guide) {
  return {guide.width, guide.height, kTileWidth, kTileHeight,
          2 * Scratch::bytes(kTileWidth + kMostLanes, kTileHeight + 1, kMargin) +
              Scratch::bytes(kTileWidth, kTileHeight, 0)};
}

void guess_tile(const Enlargement& job, const Rectangle& tile, Scratch scratch,
                const Target& guided, const Target& bilinear) {
  // The sample at or before a pixel. Tiles that start before the first or after the last still
  // read one that is inside.
  const auto before = [](const Axis& axis, int pixel) {
    return static_cast<int>(std::floor(axis.sample_at(pixel)));
  };
  const int left = std::min(before(job.grid.x, tile.x), job.depth.width - 1);
  const int top = before(job.grid.y, tile.y);
  const int width = round_up(tile.width, kLanes);
  const Rectangle part{left, top, before(job.grid.x, tile.x + width - 1) - left + 1,
                       before(job.grid.y, tile.y + tile.height - 1) - top + 1};
  const auto depth = scratch.read<float>(Source(job.depth), part, kMargin, 1.0F);
  const auto colours =
      scratch.read<std::uint32_t>(job.small_guide, part, kMargin, Colours::kOpponent);
  const auto guide = scratch.read<std::uint32_t>(job.guide, tile, 0, Colours::kOpponent);

  HWY_ALIGN std::int32_t columns[kTileWidth];
  HWY_ALIGN float fractions[kTileWidth];
  for (int x = 0; x < width; ++x) {
    const int column = before(job.grid.x, tile.x + x);
    columns[x] = column - left;
    fractions[x] = static_cast<float>(job.grid.x.sample_at(tile.x + x) - column);
  }
  HWY_ALIGN float guided_row[kTileWidth];
  HWY_ALIGN float bilinear_row[kTileWidth];
  for (int y = 0; y < tile.height; ++y) {
    const int row = before(job.grid.y, tile.y + y);
    const auto down = static_cast<float>(job.grid.y.sample_at(tile.y + y) - row);
    for (int x = 0; x < width; x += kLanes) {
      // A vector's pixels lie among fewer samples than it has lanes, so one load holds them all.
      const Ints lanes = hn::Load(kInts, columns + x) - hn::Set(kInts, columns[x]);
      const auto spread = [&](const auto& block, auto tag, int i, int j) HWY_ATTR {
        return hn::TableLookupLanes(load(block.at(columns[x] + i, row - top + j)),
                                    hn::IndicesFromVec(tag, lanes));
      };
      const Floats across = load(fractions + x);
      const auto between = [&](int j) HWY_ATTR {
        const Floats first = spread(depth, kFloats, 0, j);
        return hn::MulAdd(across, spread(depth, kFloats, 1, j) - first, first);
      };
      const Floats upper = between(0);
      const Floats plain = hn::MulAdd(all(down), between(1) - upper, upper);
      const Pixels colour = load(guide.at(x, y));
      Floats total = all(0);
      Floats weighted = all(0);
      for (int j = -1; j <= 2; ++j) {
        for (int i = -1; i <= 2; ++i) {
          const Floats dx = across - all(i);
          const Floats space = hn::MulAdd(dx, dx, all((down - j) * (down - j)));
          const Floats distance = opponent_distance(spread(colours, kPixels, i, j), colour);
          // The cap leaves a pixel that is like none of the samples to the nearest ones.
          const Floats unlike = hn::Min(distance * all(kGuessPerColour), all(16));
          const Floats weight = rough_exp2(hn::MulSub(space, all(-kGuessPerSpace), unlike));
          total += weight;
          weighted = hn::MulAdd(weight, spread(depth, kFloats, i, j) - plain, weighted);
        }
      }
      store(plain, bilinear_row + x);
      store(plain + weighted / total, guided_row + x);
    }
    write_row(guided, tile.x, tile.y + y, tile.width, 1, guided_row);
    write_row(bilinear, tile.x, tile.y + y, tile.width, 1, bilinear_row);
  }
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::depth {

HWY_EXPORT(enlarging_tiles);
HWY_EXPORT(guess_tile);

void guess_enlarged(const Enlargement& job, ImageView<float> guided, ImageView<float> bilinear,
                    Workers& workers) {
  workers.for_each_tile(HWY_DYNAMIC_DISPATCH(enlarging_tiles)(job.guide),
                        [&](const Rectangle& tile, Scratch scratch) {
                          HWY_DYNAMIC_DISPATCH(guess_tile)
                          (job, tile, scratch, Target{guided}, Target{bilinear});
                        });
}

}  // namespace smalti::depth
#endif
