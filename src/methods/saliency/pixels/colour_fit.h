// A map as a linear function of colour, near each cell of 2 x 2 pixels.
#pragma once

#include <array>
#include <cstdint>

#include "methods/saliency/pixels/plane.h"
#include "smalti/image.h"

namespace smalti::salient {

/// The map is red R + green G + blue B + offset, kept from least to most.
enum FitTerm { kRed, kGreen, kBlue, kOffset, kLeast, kMost, kFitTerms };

using ColourFit = std::array<Plane<float>, kFitTerms>;

constexpr float kRidge = 100;  ///< In squared levels: colours that vary less than this say little.
constexpr float kSteepness = 2.5F;

/// By ridge regression over the 6 x 6 pixels round each cell, with the edges repeated. The fit is
/// then made steeper, about the middle of its range.
ColourFit fit_colours(PictureView rgb, ImageView<const std::uint8_t> map);

}  // namespace smalti::salient
