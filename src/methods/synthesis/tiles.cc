#include "methods/synthesis/tiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "smalti/error.h"

namespace smalti::synthesis {
namespace {

constexpr std::size_t kMostLabels = 4096;
constexpr float kLargestLabel = 1 << 24;  // Floats hold every whole number up to here.

void insert_label(std::vector<int>& labels, float value) {
  if (value != std::trunc(value) || std::abs(value) >= kLargestLabel) {
    throw InputError(
        fmt::format("labels must be whole numbers below {}, but one is {}", kLargestLabel, value));
  }
  const int label = static_cast<int>(value);
  const auto place = std::lower_bound(labels.begin(), labels.end(), label);
  if (place != labels.end() && *place == label) return;
  labels.insert(place, label);
  if (labels.size() > kMostLabels) {
    throw InputError(fmt::format("there are more than {} different labels", kMostLabels));
  }
}

std::vector<Channel> channels_of(const Job& job, const Tile& tile) {
  std::vector<Channel> channels{{Channel::kWeight}};
  if (job.labels) {
    const Box reach = tile.voted.grown(radius(job.search)).clipped(job.input.target.size);
    for (const int label : labels_in(job.input.outputs, reach)) {
      channels.push_back({Channel::kLabel, static_cast<float>(label)});
    }
  } else {
    channels.push_back({Channel::kValue});
    if (job.input.want_uncertainty) channels.push_back({Channel::kSquare});
  }
  return channels;
}

/// Tiles along one band of rows. Each starts at the first voxel of the mask that is left.
void plan_band(const Job& job, Box band, int width, std::vector<Tile>& tiles) {
  const MaskView& mask = job.input.mask;
  const auto tighten = [&](Box box) {
    if (mask.data == nullptr) return box;
    Box tight = bounding_box(mask, box);
    tight.origin[2] = box.origin[2];  // A layer's tiles share their slices, and so stay in order.
    tight.size[2] = box.size[2];
    return tight;
  };
  while (!(band = tighten(band)).empty()) {
    Box front = band;
    front.size[0] = std::min(width, band.size[0]);
    Tile& tile = tiles.emplace_back();
    tile.centres = tighten(front);
    tile.voted = tile.centres.grown(job.spread());
    tile.channels = channels_of(job, tile);
    band.origin[0] += front.size[0];
    band.size[0] -= front.size[0];
  }
}

}  // namespace

std::vector<Tile> plan_tiles(const Job& job, const Extent& size) {
  Box all{{}, job.input.target.size};
  if (job.input.mask.data != nullptr) all = bounding_box(job.input.mask, all);
  const int across = (all.size[1] + size[1] - 1) / size[1];
  const int layers = (all.size[2] + size[2] - 1) / size[2];
  std::vector<std::vector<Tile>> bands(static_cast<std::size_t>(across) * layers);
  parallel_for(bands.size(), [&](std::size_t i) {
    const int y = all.origin[1] + static_cast<int>(i % across) * size[1];
    const int z = all.origin[2] + static_cast<int>(i / across) * size[2];
    const Box band{
        {all.origin[0], y, z},
        {all.size[0], std::min(size[1], all.end(1) - y), std::min(size[2], all.end(2) - z)}};
    plan_band(job, band, size[0], bands[i]);
  });
  std::vector<Tile> tiles;
  for (auto& band : bands) std::move(band.begin(), band.end(), std::back_inserter(tiles));
  return tiles;
}

std::vector<int> labels_in(std::span<const VolumeView> volumes, const Box& box) {
  std::vector<int> labels;
  float last = NAN;
  for (const VolumeView& volume : volumes) {
    for_each_voxel(box, [&](int x, int y, int z) {
      if (volume(x, y, z) != last) insert_label(labels, last = volume(x, y, z));
    });
  }
  return labels;
}

}  // namespace smalti::synthesis
