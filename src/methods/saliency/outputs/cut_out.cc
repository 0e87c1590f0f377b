// The object on a transparent ground.
//
// The picture is divided into small cells. Near the outline, each cell estimates the object's
// colour F and the background's B from the cells round it. A pixel's alpha is where its colour lies
// between the two, and as far as they are too alike to tell, it is the map's own edge.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/execution.h"
#include "core/image_checks.h"
#include "methods/saliency/outputs/box.h"
#include "methods/saliency/pixels/bands.h"
#include "methods/saliency/pixels/opaque.h"
#include "smalti/error.h"
#include "smalti/saliency.h"

namespace smalti {
namespace salient {
namespace {

using Colour = std::array<float, 3>;
/// The sums of red, green, blue and 1, over background and then over object.
using Sums = std::array<std::array<float, 4>, 2>;

/// Which of background (1) and object (2) are present.
enum Content : std::uint8_t { kBackground = 1, kObject = 2, kBoth = 3 };

constexpr int kReach = 3;  // In cells, of the estimates.

Colour colour_at(PictureView picture, int x, int y) {
  const auto channel = [&](int c) {
    return static_cast<float>(picture(x, y, picture.channels < 3 ? 0 : c));
  };
  return {channel(0), channel(1), channel(2)};
}

class Matte {
 public:
  Matte(PictureView picture, ImageView<const std::uint8_t> map)
      : picture_(picture),
        map_(map),
        side_(std::max(2, static_cast<int>(std::sqrt(static_cast<double>(map.pixels())) / 300))),
        columns_((map.width + side_ - 1) / side_),
        rows_((map.height + side_ - 1) / side_),
        near_(columns_, rows_),
        sums_(columns_, rows_) {
    Image<std::uint8_t> content(columns_, rows_);
    for_each_cell([&](int i, int j) {
      int found = 0;
      for_each_pixel(i, j,
                     [&](int x, int y) { found |= on_object(map_(x, y)) ? kObject : kBackground; });
      content(i, j) = static_cast<std::uint8_t>(found);
    });
    for_each_cell([&](int i, int j) {
      int found = 0;
      for_each_neighbour(i, j, 1, [&](int u, int v) { found |= content(u, v); });
      near_(i, j) = static_cast<std::uint8_t>(found);
    });
    for_each_cell([&](int i, int j) { sums_(i, j) = sample(i, j); });
  }

  void draw(ImageView<std::uint8_t> out) const {
    for_each_cell([&](int i, int j) {
      if (near_(i, j) == kBoth) return draw_outline(i, j, out);
      const int alpha = near_(i, j) == kObject ? 255 : 0;
      for_each_pixel(i, j, [&](int x, int y) {
        const int own = alpha == 0 ? 0 : own_alpha(x, y);
        for (int c = 0; c < 3; ++c)
          out(x, y, c) = own == 0 ? 0 : picture_(x, y, picture_.channels < 3 ? 0 : c);
        out(x, y, 3) = static_cast<std::uint8_t>(own);
      });
    });
  }

 private:
  template <class Body>
  void for_each_cell(const Body& body) const {
    for_each_band(rows_, static_cast<double>(map_.width) * side_, [&](int first, int end) {
      for (int j = first; j < end; ++j) {
        for (int i = 0; i < columns_; ++i) body(i, j);
      }
    });
  }

  template <class Body>
  void for_each_neighbour(int i, int j, int reach, const Body& body) const {
    for (int v = std::max(j - reach, 0); v < std::min(j + reach + 1, rows_); ++v) {
      for (int u = std::max(i - reach, 0); u < std::min(i + reach + 1, columns_); ++u) body(u, v);
    }
  }

  template <class Body>
  void for_each_pixel(int i, int j, const Body& body, int step = 1) const {
    const int right = std::min((i + 1) * side_, map_.width);
    const int bottom = std::min((j + 1) * side_, map_.height);
    for (int y = j * side_; y < bottom; y += step) {
      for (int x = i * side_; x < right; x += step) body(x, y);
    }
  }

  int own_alpha(int x, int y) const {
    return has_alpha(picture_) ? picture_(x, y, picture_.channels - 1) : 255;
  }

  /// Pixels near the outline may be mixed, so they count only where there is nothing else.
  Sums sample(int i, int j) const {
    const float trust = near_(i, j) == kBoth ? 0.01F : 1;
    Sums sums{};
    const auto add = [&](int x, int y) {
      const float weight = trust * static_cast<float>(own_alpha(x, y)) / 255;
      auto& sum = sums[on_object(map_(x, y))];
      const Colour colour = colour_at(picture_, x, y);
      for (int c = 0; c < 3; ++c) sum[c] += weight * colour[c];
      sum[3] += weight;
    };
    for_each_pixel(i, j, add, 1 + side_ / 4);
    return sums;
  }

  void draw_outline(int i, int j, ImageView<std::uint8_t> out) const {
    constexpr float kNoise = 30 * 30;  // A squared distance from B to F that is half believed.
    Sums sums{};
    for_each_neighbour(i, j, kReach, [&](int u, int v) {
      for (int side = 0; side < 2; ++side) {
        for (int c = 0; c < 4; ++c) sums[side][c] += sums_(u, v)[side][c];
      }
    });
    Colour background{};
    Colour span{};
    float length = 0;
    for (int c = 0; c < 3 && sums[0][3] > 0 && sums[1][3] > 0; ++c) {
      background[c] = sums[0][c] / sums[0][3];
      span[c] = sums[1][c] / sums[1][3] - background[c];
      length += span[c] * span[c];
    }
    for_each_pixel(i, j, [&](int x, int y) {
      const Colour colour = colour_at(picture_, x, y);
      float along = 0;
      float distance = 0;
      for (int c = 0; c < 3; ++c) {
        along += (colour[c] - background[c]) * span[c];
        distance += (colour[c] - background[c]) * (colour[c] - background[c]);
      }
      const float share = along / std::max(length, 1.0F);
      // A colour that is off the line from B to F is neither, and says nothing.
      const float doubt = kNoise + 16 * std::max(distance - share * along, 0.0F);
      const float edge = std::clamp((static_cast<float>(map_(x, y)) - 64) / 128, 0.0F, 1.0F);
      const float mixed = std::lerp(edge, std::clamp(share, 0.0F, 1.0F), length / (length + doubt));
      // Noise must not leave haze outside the outline, or pinholes inside it.
      const float alpha = std::clamp((mixed - 0.07F) / 0.86F, 0.0F, 1.0F);
      out(x, y, 3) =
          static_cast<std::uint8_t>(std::lrint(alpha * static_cast<float>(own_alpha(x, y))));
      for (int c = 0; c < 3; ++c) {
        const float pure = alpha < 1 ? colour[c] + (1 - mixed) * span[c] : colour[c];
        out(x, y, c) = out(x, y, 3) == 0
                           ? 0
                           : static_cast<std::uint8_t>(std::lrint(std::clamp(pure, 0.0F, 255.0F)));
      }
    });
  }

  PictureView picture_;
  ImageView<const std::uint8_t> map_;
  int side_;  ///< Of a cell.
  int columns_;
  int rows_;
  Image<std::uint8_t> near_;  ///< The Content of each cell and its neighbours.
  Image<Sums> sums_;
};

}  // namespace
}  // namespace salient

Picture cut_out(PictureView picture, const SaliencyResult& result, const Context& context) {
  require_image(picture, 4, "the picture");
  if (picture.width != result.map.width() || picture.height != result.map.height()) {
    throw InputError(fmt::format("the picture is {} x {}, but the map is {} x {}", picture.width,
                                 picture.height, result.map.width(), result.map.height()));
  }
  Picture out(picture.width, picture.height, 4);
  run_job(context, [&] { salient::Matte(picture, result.map).draw(out.view()); });
  return out;
}

}  // namespace smalti
