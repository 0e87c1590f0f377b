#include "workflows/nuclei_results/overlay.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/nuclei/fields.h"
#include "methods/nuclei/scores/ellipse_pixels.h"
#include "workflows/nuclei_results/area_counts.h"

namespace smalti {
namespace {

using Colour = std::array<int, 3>;
constexpr Colour kGreen{0, 230, 90};
constexpr Colour kYellow{255, 235, 0};
/// From the outline to where its colour has faded out, in pixels.
constexpr double kReach = 1.3;

Picture on_white(PictureView picture) {
  Picture result(picture.width, picture.height, 3);
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      const int alpha = picture.channels % 2 == 0 ? picture(x, y, picture.channels - 1) : 255;
      for (int c = 0; c < 3; ++c) {
        result(x, y, c) = 255 - (255 - picture(x, y, picture.channels < 3 ? 0 : c)) * alpha / 255;
      }
    }
  }
  return result;
}

void outline(const Nucleus& nucleus, const Colour& colour, Picture& picture) {
  const EllipsePixels ellipse(nucleus);
  const auto paint = [&](int x, int y, double level) {
    // The distance from the outline, to first order in the root of the level.
    const double dx = ellipse.level(x + 1, y) - ellipse.level(x - 1, y);
    const double dy = ellipse.level(x, y + 1) - ellipse.level(x, y - 1);
    const double root = std::sqrt(level);
    const double distance = 4 * root * std::abs(root - 1) / std::sqrt(dx * dx + dy * dy);
    if (!(distance < kReach)) return;
    const double opacity = std::min(1.0, kReach - distance);
    for (int c = 0; c < 3; ++c) {
      picture(x, y, c) += std::lround((colour[c] - picture(x, y, c)) * opacity);
    }
  };
  ellipse.for_each_near(picture.width(), picture.height(), kReach, paint);
}

}  // namespace

Picture draw_overlay(PictureView picture, std::span<const Nucleus> nuclei,
                     std::optional<double> enlarged_above) {
  Picture result = on_white(picture);
  for (const Nucleus& nucleus : nuclei) {
    const bool enlarged =
        enlarged_above && to_parts(nucleus.area, kAreaScale) > parts_up_to(*enlarged_above);
    outline(nucleus, enlarged ? kYellow : kGreen, result);
  }
  return result;
}

}  // namespace smalti
