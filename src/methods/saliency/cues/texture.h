// Each pixel's gradient, and its bin in a histogram of colour and texture.
#pragma once

#include <cstdint>

#include "methods/saliency/pixels/lab.h"

namespace smalti::salient {

/// The size of Sobel's gradient of L is stored times this.
constexpr int kGradientScale = 4;

/// The gradient's size along x in the low 16 bits, and along y in the high.
Plane<std::int32_t> gradients(const LabImage& lab);

/// 8 levels of L, 16 each of a and b, and 4 of the gradient.
constexpr int kBins = 8 * 16 * 16 * 4;

/// The levels of a and b are finest near the picture's mean, where most of its pixels are.
void bin_row(const LabImage& lab, const Plane<std::int32_t>& gradient, float mean_a, float mean_b,
             int y, std::uint16_t* bins);

}  // namespace smalti::salient
