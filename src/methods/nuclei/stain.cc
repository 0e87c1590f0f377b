#include "methods/nuclei/stain.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fork.h"
#include "methods/nuclei/ellipse.h"

namespace smalti::nuclei {
namespace {

/// Haematoxylin from the densities of red, green and blue: a row of the inverse of Ruifrok and
/// Johnston's vectors for haematoxylin, eosin and DAB, each of length 1.
constexpr std::array<double, 3> kUnmixing = {1.8748, -0.0658, -0.6009};

/// Optical densities.
struct Colour {
  double least() const { return std::min({red, green, blue}); }
  double most() const { return std::max({red, green, blue}); }

  double red;
  double green;
  double blue;
};

/// Whether haematoxylin, eosin and DAB cannot give a nucleus this mean colour. Those of H&E have
/// 0.4 to 1.1 times as much red density as green; a blued counterstain has up to about 1.5.
bool is_unstained(const Colour& c) {
  const bool is_glass = c.most() < 0.08;
  // Exactly grey is a picture without colour, not a grey object.
  const bool is_grey = c.most() > c.least() && c.most() < 1.1 * c.least();
  const double excess = c.red - 1.25 * c.green;
  const bool is_green = excess > 0 && c.blue > 0.8 * c.green;
  const bool is_blue = excess > (c.blue < 0.38 * c.green ? 0 : 0.1);
  const bool is_red = c.red < 0.28 * c.green;
  return is_glass || is_grey || is_green || is_blue || is_red;
}

/// The darkest nuclei, and dense DAB, are as dark as a surround but keep a hue.
bool is_black(const std::uint8_t* rgb) {
  const int most = std::max(std::max(rgb[0], rgb[1]), rgb[2]);
  return most < 40 && most - std::min(std::min(rgb[0], rgb[1]), rgb[2]) < 8;
}

/// Blue and black inks can have the colour of haematoxylin, but no nucleus fills a square of 12 um
/// with it, darkly and without a trace of eosin. This looks for one within kLongestSemiAxis.
bool is_near_ink(PictureView window, int x, int y) {
  constexpr int kStep = 4;
  constexpr int kHalf = 3 * kStep;
  constexpr int kFarthest = kLongestSemiAxis - kHalf - kStep;
  const auto is_filled = [&](int centre_x, int centre_y) {
    for (int dy = -kHalf; dy <= kHalf; dy += kStep) {
      for (int dx = -kHalf; dx <= kHalf; dx += kStep) {
        const std::uint8_t* rgb = &window(centre_x + dx, centre_y + dy);
        if (rgb[0] > 130 || rgb[0] > rgb[1] + 8) return false;
      }
    }
    return true;
  };
  for (int dy = -kFarthest; dy <= kFarthest; dy += 2 * kStep) {
    for (int dx = -kFarthest; dx <= kFarthest; dx += 2 * kStep) {
      if (is_filled(x + dx, y + dy)) return true;
    }
  }
  return false;
}

/// The first pixel whose centre is past a place that is not negative.
int pixel_from(float place) { return static_cast<int>(2 * place + 1) / 2; }

/// The optical density of each 8-bit level, -log10(level / 255), times kUnitDensity.
const std::array<std::int16_t, 256>& densities() {
  return made_once([] {
    std::array<std::int16_t, 256> values;
    for (int level = 0; level < 256; ++level) {
      values[level] = std::lround(std::log10(255.0 / std::max(level, 1)) * kUnitDensity);
    }
    return values;
  });
}

/// Room for the sum of 2 * kLongestSemiAxis densities, each under 2.5 * kUnitDensity.
constexpr int kSumBits = 21;
static_assert(5 * kLongestSemiAxis * kUnitDensity < 1 << kSumBits);

}  // namespace

RowSums::RowSums(PictureView window)
    : densities(window.width + 1, window.height), black(window.width + 1, window.height) {
  const std::array<std::int16_t, 256>& table = nuclei::densities();
  for (int y = 0; y < window.height; ++y) {
    std::uint64_t sum = densities(0, y) = 0;
    std::uint8_t count = black(0, y) = 0;
    const std::uint8_t* rgb = window.row(y);
    for (int x = 1; x <= window.width; ++x, rgb += 3) {
      for (int c = 0; c < 3; ++c) sum += static_cast<std::uint64_t>(table[rgb[c]]) << c * kSumBits;
      count += static_cast<int>(is_black(rgb));
      densities(x, y) = sum;
      black(x, y) = count;
    }
  }
}

std::optional<std::int16_t> measure_stain(const Candidate& ellipse, PictureView window,
                                          const RowSums* rows) {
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
  int black = 0;
  for (int y = pixel_from(centre_y - height); y < pixel_from(centre_y + height); ++y) {
    const float down = static_cast<float>(y) + 0.5F - centre_y;
    const float middle = centre_x + slope * down;
    const float half = width * std::sqrt(std::max(height2 - down * down, 0.0F));
    const int begin = pixel_from(middle - half);
    const int end = pixel_from(middle + half);
    pixels += end - begin;
    if (rows != nullptr) {
      const auto across = [&](const auto& running) {
        return running(left + end, top + y) - running(left + begin, top + y);
      };
      const std::uint64_t sum = across(rows->densities);
      for (int c = 0; c < 3; ++c)
        sums[c] += static_cast<int>((sum >> c * kSumBits) % (1 << kSumBits));
      black += static_cast<std::uint8_t>(across(rows->black));
      continue;
    }
    const std::uint8_t* rgb = &window(left + begin, top + y);
    for (int x = begin; x < end; ++x, rgb += 3) {
      for (int c = 0; c < 3; ++c) sums[c] += table[rgb[c]];
      black += static_cast<int>(is_black(rgb));
    }
  }
  if (3 * black >= pixels) return std::nullopt;
  const double scale = 1.0 / (kUnitDensity * pixels);
  const Colour mean{sums[0] * scale, sums[1] * scale, sums[2] * scale};
  const bool lacks_eosin = mean.red > 0.9 * mean.green;
  if (is_unstained(mean) || (lacks_eosin && is_near_ink(window, left + kCorner, top + kCorner))) {
    return std::nullopt;
  }
  const double amount =
      kUnmixing[0] * mean.red + kUnmixing[1] * mean.green + kUnmixing[2] * mean.blue;
  return static_cast<std::int16_t>(std::lround(std::max(amount, 0.0) * kUnitDensity));
}

}  // namespace smalti::nuclei
