// CIE Lab (D65) in fixed point.
#pragma once

#include <array>
#include <cstdint>

#include "methods/saliency/pixels/opaque.h"
#include "methods/saliency/pixels/plane.h"

namespace smalti::salient {

/// L, a and b are each stored as kLabScale * (value + its offset), which takes 11 bits.
constexpr int kLabScale = 8;
constexpr std::array<int, 3> kLabOffsets{0, 128, 128};

using FixedLab = std::array<int, 3>;

struct LabImage {
  Plane<std::int32_t> la;  ///< L in the low 16 bits, and a in the high.
  Plane<std::int32_t> b;

  int width() const { return la.width(); }
  int height() const { return la.height(); }
  FixedLab at(int x, int y) const {
    return {la.row(y)[x] & 0xFFFF, la.row(y)[x] >> 16, b.row(y)[x]};
  }
};

LabImage to_lab(const OpaquePicture& picture);

}  // namespace smalti::salient
