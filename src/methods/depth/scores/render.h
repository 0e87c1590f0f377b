// One row of a picture, as a camera further to the right would see it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace smalti::depth_scores {

struct ViewPixel {
  std::array<float, 3> colour{};
  float shift = 0;
  bool drawn = false;  ///< False where the colour was filled in.
};

/// Moves each pixel left by its shift, or leaves it out if that is NaN. Neighbours whose shifts
/// differ by less than a pixel are joined, and nearer surfaces, which move more, hide further ones.
/// What is uncovered takes the colour of the further of the pixels beside it.
std::vector<ViewPixel> render_row(const std::uint8_t* pixels, int channels,
                                  std::span<const float> shifts);

}  // namespace smalti::depth_scores
