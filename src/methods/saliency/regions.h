// What superpixels look like, and where they are.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "methods/saliency/slic/slic.h"
#include "methods/saliency/values.h"

namespace smalti::salient {

struct Regions {
  int count = 0;
  Values area;  ///< In pixels.
  Values l;     ///< Mean CIE Lab.
  Values a;
  Values b;
  Values x;  ///< The centroid, from 0 to 1 across the picture.
  Values y;
  /// 1 for those that touch the top, bottom, left and right of the picture, and otherwise 0.
  std::array<Values, 4> sides;
  Values border;  ///< Likewise for any side.
};

/// Over a superpixel's pixels.
struct RegionSums {
  std::int64_t area;
  std::int64_t x;  ///< Of twice their centres.
  std::int64_t y;
  std::array<float, 3> colour;  ///< In fixed point.
  int sides;                    ///< A bit for each of Regions::sides.
};

Regions describe(std::span<const RegionSums> sums, int width, int height);
Regions describe(const LabImage& lab, const Segmentation& segmentation);

/// The superpixels' means of the low 16 bits of a plane, and of the high. Each has at most 11 bits.
std::array<Values, 2> mean_halves(const Plane<std::int32_t>& plane, const Runs& runs,
                                  const Values& area);

}  // namespace smalti::salient
