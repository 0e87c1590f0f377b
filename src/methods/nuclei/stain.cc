#include "methods/nuclei/stain.h"

#include <algorithm>
#include <cmath>

#include "methods/nuclei/ellipse.h"

namespace smalti::nuclei {
namespace {

/// Haematoxylin from the densities of red, green and blue: a row of the inverse of Ruifrok and
/// Johnston's vectors for haematoxylin, eosin and DAB, each of length 1.
constexpr std::array<double, 3> kUnmixing = {1.8748, -0.0658, -0.6009};

/// A nucleus's densest channel has at least this mean density. Glass has 0.02 to 0.06.
constexpr double kFaintest = 0.1;

constexpr int density(double value) { return static_cast<int>(value * kUnitDensity); }

/// Whether no mixture of haematoxylin, eosin and DAB has these densities.
bool is_ink(int red, int green, int blue) {
  const int least = std::min(std::min(red, green), blue);
  const int most = std::max(std::max(red, green), blue);
  // The operators do not branch, which pixels would make unpredictable.
  const bool is_black = (least > density(1.1)) | ((least > density(0.7)) & (6 * most < 7 * least));
  const bool is_green = (red > green + density(0.1)) & (blue > green);
  const bool is_blue = 4 * red > 5 * green + density(0.4);
  const bool is_red = (green > 3 * red + density(0.1)) & (blue > 3 * red + density(0.1));
  return is_black | is_green | is_blue | is_red;
}

int pixel_from(float place) { return static_cast<int>(place + 0.5F); }

}  // namespace

const std::array<std::int16_t, 256>& densities() {
  static const auto table = [] {
    std::array<std::int16_t, 256> values;
    for (int level = 0; level < 256; ++level) {
      values[level] = std::lround(std::log10(255.0 / std::max(level, 1)) * kUnitDensity);
    }
    return values;
  }();
  return table;
}

std::optional<std::int16_t> measure_stain(const Candidate& ellipse, PictureView window) {
  const Point along = direction(ellipse.angle);
  const float major = static_cast<float>(ellipse.semi_major) / kSubpixels;
  const float minor = static_cast<float>(ellipse.semi_minor) / kSubpixels;
  const float height2 = major * major * along.y * along.y + minor * minor * along.x * along.x;
  const float slope = (major * major - minor * minor) * along.x * along.y / height2;
  const float width = major * minor / height2;

  // Floats are rounded alike in every window if they are measured from the ellipse's own corner.
  constexpr int kCorner = kLongestSemiAxis;
  const int left = ellipse.x / kSubpixels - kCorner;
  const int top = ellipse.y / kSubpixels - kCorner;
  const float centre_x = kCorner + static_cast<float>(ellipse.x % kSubpixels) / kSubpixels;
  const float centre_y = kCorner + static_cast<float>(ellipse.y % kSubpixels) / kSubpixels;
  const float height = std::sqrt(height2);

  const std::array<std::int16_t, 256>& table = densities();
  std::array<int, 3> sums{};
  int pixels = 0;
  int inked = 0;
  for (int y = pixel_from(centre_y - height); y < pixel_from(centre_y + height); ++y) {
    const float down = static_cast<float>(y) + 0.5F - centre_y;
    const float middle = centre_x + slope * down;
    const float half = width * std::sqrt(std::max(height2 - down * down, 0.0F));
    const int begin = pixel_from(middle - half);
    const int end = pixel_from(middle + half);
    const std::uint8_t* rgb = &window(left + begin, top + y);
    for (int x = begin; x < end; ++x, rgb += 3) {
      const int red = table[rgb[0]];
      const int green = table[rgb[1]];
      const int blue = table[rgb[2]];
      sums = {sums[0] + red, sums[1] + green, sums[2] + blue};
      inked += static_cast<int>(is_ink(red, green, blue));
    }
    pixels += end - begin;
  }
  if (5 * inked >= 2 * pixels || std::ranges::max(sums) < density(kFaintest) * pixels) {
    return std::nullopt;
  }
  const double sum = kUnmixing[0] * sums[0] + kUnmixing[1] * sums[1] + kUnmixing[2] * sums[2];
  return static_cast<std::int16_t>(std::lround(std::max(sum / pixels, 0.0)));
}

}  // namespace smalti::nuclei
