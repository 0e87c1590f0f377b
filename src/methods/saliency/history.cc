#include "methods/saliency/history.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "methods/saliency/graph/pairs.h"
#include "methods/saliency/pixels/shrink.h"

namespace smalti::salient {
namespace {

/// The mean, over the pixels, of how far each is from the most similar in its neighbourhood in the
/// other picture. Motion of up to a pixel thus costs little.
float change(PictureView now, PictureView before) {
  int total = 0;
  for (int y = 0; y < now.height; ++y) {
    for (int x = 0; x < now.width; ++x) {
      int least = 3 * 255;
      for (int v = std::max(y - 1, 0); v < std::min(y + 2, now.height); ++v) {
        for (int u = std::max(x - 1, 0); u < std::min(x + 2, now.width); ++u) {
          const auto step = [&](int c) { return std::abs(now(x, y, c) - before(u, v, c)); };
          least = std::min(least, step(0) + step(1) + step(2));
        }
      }
      total += least;
    }
  }
  return static_cast<float>(total) / static_cast<float>(3 * now.pixels());
}

/// In units of what the same thing may change by between frames.
Plane<float> features_of(const Regions& regions) {
  const float kColour = float(10);
  const float kPlace = float(0.08);
  return as_rows({regions.l / kColour, regions.a / kColour, regions.b / kColour, regions.x / kPlace,
                  regions.y / kPlace});
}

}  // namespace

bool History::begin_frame(PictureView small, int width, int height) {
  constexpr int kThumbnailSide = 20;
  const float kCut = float(10);
  Picture thumbnail = shrink(OpaquePicture(small), std::min(small.width, kThumbnailSide),
                             std::min(small.height, kThumbnailSide));
  const bool cut = width != width_ || height != height_ ||
                   std::max(change(thumbnail, thumbnail_), change(thumbnail_, thumbnail)) > kCut;
  if (cut) *this = {};
  width_ = width;
  height_ = height;
  thumbnail_ = std::move(thumbnail);
  return cut;
}

void History::resume(const Rectangle& region, std::vector<Centre>& centres) const {
  // The pull of the grid keeps a long pan from sweeping the centres to one side.
  const float kKept = float(0.7);
  if (region != region_) return;
  for (std::size_t i = 0; i < centres.size(); ++i) {
    centres[i] = {centres_[i].colour, std::lerp(centres[i].x, centres_[i].x, kKept),
                  std::lerp(centres[i].y, centres_[i].y, kKept)};
  }
}

Values History::inherit(const Regions& regions, Values& control) const {
  const float kMemory = float(0.85);
  Values start = control;
  if (control_.size() == 0) return start;
  const Graph matches = nearest_neighbours(features_of(regions), features_, 4);
  for (int p = 0; p < regions.count; ++p) {
    const float nearest = matches.value[matches.first[p]];
    float weights = 0;
    float old_control = 0;
    float old_solution = 0;
    for (int edge = matches.first[p]; edge < matches.first[p + 1]; ++edge) {
      const float weight = std::exp(float(4) * (nearest - matches.value[edge]));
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
  region_ = region;
  centres_ = std::move(centres);
  features_ = features_of(regions);
  control_ = control;
  solution_ = solution;
}

}  // namespace smalti::salient
