// Averaging within the noise, in space and in time.
#include "methods/depth/sensor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/depth/smooth.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/depth/vectors-inl.h"

#ifndef SMALTI_DEPTH_SMOOTH_ONCE
#define SMALTI_DEPTH_SMOOTH_ONCE
namespace smalti::depth {
namespace {

constexpr int kTileWidth = 256;
constexpr int kTileHeight = 64;
constexpr int kLargestMargin = 4;

}  // namespace
}  // namespace smalti::depth
#endif

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {
namespace {

/// 1 / (`sigmas` standard deviations at this depth).
HWY_INLINE Floats per_noise(const Noise& noise, Floats depth, float sigmas) {
  const Floats distance = hn::Clamp(depth * all(1 / noise.median), all(1.0F / 16), all(16));
  return rough_exp2(rough_log2(distance, -noise.power)) * all(1 / (sigmas * noise.sigma));
}

/// Tukey's biweight, which unlike a Gaussian is exactly 0 beyond 1.
HWY_INLINE Floats biweight(Floats x) {
  const Floats rest = hn::Max(hn::NegMulAdd(x, x, all(1)), all(0));
  return rest * rest;
}

}  // namespace

void smooth_tile(const Frame& frame, const Noise& noise, int stride, const Rectangle& tile,
                 Scratch scratch, const Target& out) {
  const int margin = 2 * stride;
  const auto depth = scratch.read<float>(Source(frame.depth), tile, margin, 1.0F);
  const auto guide = scratch.read<std::uint32_t>(frame.guide, tile, margin, Colours::kOpponent);
  HWY_ALIGN float row[kTileWidth];
  for (int y = 0; y < tile.height; ++y) {
    for (int x = 0; x < tile.width; x += kLanes) {
      const Floats centre = load(depth.at(x, y));
      const Pixels colour = load(guide.at(x, y));
      const Floats scale = per_noise(noise, centre, kSmoothingSigmas);
      Floats total = all(1);
      Floats weighted = all(0);
      // Each tap after the centre, with the one opposite it.
      for (int tap = 13; tap < 25; ++tap) {
        const int i = tap % 5 - 2;
        const int j = tap / 5 - 2;
        Floats d[2];
        Floats like[2];
        for (int side = 0; side < 2; ++side) {
          const int step = side == 0 ? stride : -stride;
          const Floats sample = load(depth.at(x + i * step, y + j * step));
          const Floats distance =
              opponent_distance(load(guide.at(x + i * step, y + j * step)), colour);
          d[side] = sample - centre;
          // Colour counts for little: paint is no shape, and the two may not be registered.
          like[side] = hn::IfThenElseZero(
              hn::Gt(sample, all(0)),
              hn::Max(hn::NegMulAdd(distance, all(1.0F / 64), all(1)), all(0.25F)));
        }
        // A pair in line with the centre counts whatever the slope. A tap on its own counts only
        // as far as the pair does not, as beside an edge or a hole.
        const Floats bend = d[0] + d[1];
        const Floats in_line = biweight(bend * scale * all(0.5F));
        const Floats usable = hn::Min(like[0], like[1]);
        const Floats pair = in_line * usable;
        const Floats spare =
            hn::IfThenElse(hn::Gt(usable, all(0)), all(1) - in_line, all(1)) * all(0.5F);
        total += pair + pair;
        weighted = hn::MulAdd(pair, bend, weighted);
        for (int side = 0; side < 2; ++side) {
          const Floats weight = biweight(d[side] * scale) * like[side] * spare;
          total += weight;
          weighted = hn::MulAdd(weight, d[side], weighted);
        }
      }
      store(hn::IfThenElseZero(hn::Gt(centre, all(0)), centre + weighted / total), row + x);
    }
    write_row(out, tile.x, tile.y + y, tile.width, 1, row);
  }
}

void blend_tile(const Frame& now, const Frame& before, const Noise& noise, bool holes,
                const Rectangle& tile, Scratch scratch, const Target& out) {
  constexpr float kMemory = 0.7F;
  constexpr float kSigmas = 3;
  constexpr float kColourChange = 12;
  constexpr int kStride = 2;
  const auto depth = scratch.read<float>(Source(now.depth), tile, kStride, 1.0F);
  const auto old_depth = scratch.read<float>(Source(before.depth), tile, kStride, 1.0F);
  const auto guide = scratch.read<std::uint32_t>(now.guide, tile, kStride, Colours::kOpponent);
  const auto old_guide =
      scratch.read<std::uint32_t>(before.guide, tile, kStride, Colours::kOpponent);
  const Floats no_reading = all(holes ? 0 : -1);
  HWY_ALIGN float row[kTileWidth];
  for (int y = 0; y < tile.height; ++y) {
    for (int x = 0; x < tile.width; x += kLanes) {
      const Floats centre = load(depth.at(x, y));
      const Floats old = load(old_depth.at(x, y));
      const Floats scale = per_noise(noise, centre, kSigmas);
      Floats drift = all(0);
      Floats recoloured = all(0);
      for (int v = y - kStride; v <= y + kStride; v += kStride) {
        for (int u = x - kStride; u <= x + kStride; u += kStride) {
          const Floats a = load(depth.at(u, v));
          const Floats b = load(old_depth.at(u, v));
          drift += hn::IfThenElseZero(hn::Gt(hn::Min(a, b), no_reading),
                                      hn::Clamp((b - a) * scale, all(-1), all(1)));
          recoloured += opponent_distance(load(guide.at(u, v)), load(old_guide.at(u, v)));
        }
      }
      const Floats change = old - centre;
      const Floats still = biweight(change * scale) * biweight(drift * all(1.5F / 9)) *
                           biweight(recoloured * all(1 / (9 * kColourChange)));
      const auto both = hn::Gt(hn::Min(centre, old), no_reading);
      store(hn::MulAdd(hn::IfThenElseZero(both, still * all(kMemory)), change, centre), row + x);
    }
    write_row(out, tile.x, tile.y + y, tile.width, 1, row);
  }
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::depth {
namespace {

Tiling tiles(PictureView guide) {
  return {guide.width, guide.height, kTileWidth, kTileHeight, smoothing_scratch()};
}

}  // namespace

HWY_EXPORT(smooth_tile);
HWY_EXPORT(blend_tile);

std::size_t smoothing_scratch() {
  return 4 * Scratch::bytes(kTileWidth, kTileHeight, kLargestMargin);
}

void smooth(ImageView<const float> depth, PictureView guide, const Noise& noise, int stride,
            ImageView<float> out, Workers& workers) {
  workers.for_each_tile(tiles(guide), [&](const Rectangle& tile, Scratch scratch) {
    HWY_DYNAMIC_DISPATCH(smooth_tile)({depth, guide}, noise, stride, tile, scratch, Target{out});
  });
}

void blend_in_time(const Frame& now, const Frame& before, const Noise& noise, bool holes,
                   ImageView<float> out, Workers& workers) {
  workers.for_each_tile(tiles(now.guide), [&](const Rectangle& tile, Scratch scratch) {
    HWY_DYNAMIC_DISPATCH(blend_tile)(now, before, noise, holes, tile, scratch, Target{out});
  });
}

}  // namespace smalti::depth
#endif
