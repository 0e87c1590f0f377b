#include "methods/nuclei/exposure.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace smalti::nuclei {
namespace {

/// The start and length of the middle `side` pixels of the `i`th of `count` parts, or all of it.
std::pair<int, int> middle_of(int i, int count, int length, int side) {
  const int begin = i * length / count;
  const int part = (i + 1) * length / count - begin;
  return {begin + std::max(part - side, 0) / 2, std::min(part, side)};
}

/// `count` x `count` of them, evenly spread.
std::vector<Rectangle> patches_of(int width, int height, int count, int side) {
  std::vector<Rectangle> patches;
  for (int i = 0; i < count * count; ++i) {
    const auto [x, columns] = middle_of(i % count, count, width, side);
    const auto [y, rows] = middle_of(i / count, count, height, side);
    if (columns > 0 && rows > 0) patches.push_back({x, y, columns, rows});
  }
  return patches;
}

}  // namespace

double gain_of(int width, int height, const PatchSampler& sample) {
  // For most slides a glance will do, which decodes a tenth of the tiles.
  if (sample(patches_of(width, height, 3, 32)).is_bright()) return 1;
  const Lighting lighting = sample(patches_of(width, height, 8, 128));
  // The few patches that a black surround leaves may all lie between the gaps.
  return lighting.is_nearly_black() ? 1 : lighting.gain();
}

double gain_of(PictureView picture) {
  return gain_of(picture.width, picture.height, [&](std::span<const Rectangle> patches) {
    Lighting lighting;
    for (const Rectangle& patch : patches) lighting.add(picture.crop(patch), kPatchRowStep);
    return lighting;
  });
}

}  // namespace smalti::nuclei
