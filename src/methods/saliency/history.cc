#include "methods/saliency/history.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "methods/saliency/graph/pairs.h"
#include "methods/saliency/pixels/shrink.h"

namespace smalti::salient {
namespace {

int difference(const std::uint8_t* rgb, const std::uint8_t* other) {
  return std::abs(rgb[0] - other[0]) + std::abs(rgb[1] - other[1]) + std::abs(rgb[2] - other[2]);
}

/// The mean, over the pixels, of how far each is from the most similar in its neighbourhood in the
/// other picture. Motion of up to a pixel thus costs little.
float change(PictureView now, PictureView before) {
  int total = 0;
  for (int y = 0; y < now.height; ++y) {
    for (int x = 0; x < now.width; ++x) {
      int least = 3 * 255;
      for (int v = std::max(y - 1, 0); v < std::min(y + 2, now.height); ++v) {
        for (int u = std::max(x - 1, 0); u < std::min(x + 2, now.width); ++u) {
          least = std::min(least, difference(&now(x, y), &before(u, v)));
        }
      }
      total += least;
    }
  }
  return static_cast<float>(total) / static_cast<float>(3 * now.pixels());
}

/// The mean distance of the samples from their channels' means.
float contrast(const Picture& rgb) {
  const std::span<const std::uint8_t> samples = rgb.samples();
  const auto count = static_cast<float>(samples.size());
  std::array<float, 3> mean{};
  for (std::size_t i = 0; i < samples.size(); ++i)
    mean[i % 3] += 3 * static_cast<float>(samples[i]) / count;
  float sum = 0;
  for (std::size_t i = 0; i < samples.size(); ++i)
    sum += std::abs(static_cast<float>(samples[i]) - mean[i % 3]);
  return sum / count;
}

/// In units of what the same thing may change by between frames.
Plane<float> features_of(const Regions& regions) {
  constexpr float kColour = 10;
  constexpr float kPlace = 0.08F;
  return as_rows({regions.l / kColour, regions.a / kColour, regions.b / kColour, regions.x / kPlace,
                  regions.y / kPlace});
}

}  // namespace

bool History::begin_frame(PictureView small, int width, int height) {
  constexpr int kThumbnailSide = 20;

  Picture thumbnail = shrink(OpaquePicture(small), std::min(small.width, kThumbnailSide),
                             std::min(small.height, kThumbnailSide));
  const bool cut =
      width != width_ || height != height_ ||
      std::max(change(thumbnail, thumbnail_), change(thumbnail_, thumbnail)) >
          std::clamp(0.3F * std::max(contrast(thumbnail), contrast(thumbnail_)), 1.5F, 13.0F);
  if (cut) *this = {};
  width_ = width;
  height_ = height;
  thumbnail_ = std::move(thumbnail);
  return cut;
}

void History::resume(const Rectangle& region, std::vector<Centre>& centres) const {
  // The pull of the grid keeps a long pan from sweeping the centres to one side.
  constexpr float kKept = 0.8F;
  if (region != region_) return;
  for (std::size_t i = 0; i < centres.size(); ++i) {
    centres[i] = {centres_[i].colour, std::lerp(centres[i].x, centres_[i].x, kKept),
                  std::lerp(centres[i].y, centres_[i].y, kKept)};
  }
}

Values History::inherit(const Regions& regions, Values& control) const {
  constexpr float kMemory = 0.85F;
  Values start = control;
  if (control_.size() == 0) return start;
  const Graph matches = nearest_neighbours(features_of(regions), features_, 4);
  for (int p = 0; p < regions.count; ++p) {
    const float nearest = matches.value[matches.first[p]];
    float weights = 0;
    float old_control = 0;
    float old_solution = 0;
    for (int edge = matches.first[p]; edge < matches.first[p + 1]; ++edge) {
      const float weight = std::exp(4 * (nearest - matches.value[edge]));
      weights += weight;
      old_control += weight * control_[matches.target[edge]];
      old_solution += weight * solution_[matches.target[edge]];
    }
    const float trust = std::exp(-nearest * nearest / 4);
    control[p] = std::lerp(control[p], old_control / weights, kMemory * trust);
    start[p] = std::lerp(control[p], old_solution / weights, trust);
  }
  return start;
}

void History::remember(const Rectangle& region, std::vector<Centre> centres, const Regions& regions,
                       const Values& control, const Values& solution) {
  if (region != region_) map_ = {};
  region_ = region;
  centres_ = std::move(centres);
  features_ = features_of(regions);
  control_ = control;
  solution_ = solution;
}

void History::steady(PictureView rgb, ImageView<std::uint8_t> map) {
  constexpr float kHold = 0.8F;
  constexpr int kGrain = 12;  // The summed change of the channels that is surely no motion.
  const bool first = map_.empty();
  if (first) {
    rgb_ = {rgb.width, rgb.height, 3};
    map_ = {rgb.width, rgb.height};
  }
  for (int y = 0; y < rgb.height; ++y) {
    if (first) std::copy_n(map.row(y), map.width, map_.row(y));
    for (int x = 0; x < rgb.width && !first; ++x) {
      const int still = std::clamp(3 * kGrain - difference(&rgb(x, y), &rgb_(x, y)), 0, 2 * kGrain);
      const float level = map(x, y);
      map_(x, y) =
          level + (map_(x, y) - level) * static_cast<float>(still) * (kHold / (2 * kGrain));
      map(x, y) = static_cast<std::uint8_t>(std::lrint(map_(x, y)));
    }
    std::copy_n(rgb.row(y), 3 * rgb.width, rgb_.row(y));
  }
}

}  // namespace smalti::salient
