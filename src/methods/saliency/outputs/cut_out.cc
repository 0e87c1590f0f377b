// The object on a transparent ground.
//
// The picture is divided into small cells. Near the outline, each cell estimates the object's
// colour F and the background's B from the cells round it. A pixel's alpha is where its colour lies
// between the two, and as far as they are too alike to tell, it is the map's own edge.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "core/bands.h"
#include "core/execution.h"
#include "core/image_checks.h"
#include "methods/saliency/outputs/box.h"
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

/// As RGBA, in which what is transparent is black.
void copy_visible(const std::uint8_t* __restrict in, int channels, int count,
                  std::uint8_t* __restrict out) {
  const int step = channels < 3 ? 0 : 1;
  for (int x = 0; x < count; ++x, in += channels, out += 4) {
    out[3] = channels % 2 == 0 ? in[channels - 1] : 255;
    for (int c = 0; c < 3; ++c) out[c] = out[3] == 0 ? 0 : in[c * step];
  }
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
    for_each_cell_row([&](int j) { survey(j); });
    Image<bool> sampled(columns_, rows_);
    std::ranges::fill(sampled.samples(), false);
    for (int j = 0; j < rows_; ++j) {
      for (int i = 0; i < columns_; ++i) {
        if (near_(i, j) != kBoth) continue;
        for_each_neighbour(i, j, kReach, [&](int u, int v) {
          if (!std::exchange(sampled(u, v), true)) sums_(u, v) = sample(u, v);
        });
      }
    }
  }

  void draw(ImageView<std::uint8_t> out) const {
    for_each_cell_row([&](int j) {
      for (int i = 0, end = 0; i < columns_; i = end) {
        const int content = near_(i, j);
        end = i + 1;
        if (content == kBoth) {
          draw_outline(i, j, out);
          continue;
        }
        while (end < columns_ && near_(end, j) == content) ++end;
        const int x = i * side_;
        const int width = std::min(end * side_, map_.width) - x;
        for (int y = j * side_; y < std::min((j + 1) * side_, map_.height); ++y) {
          if (content == kObject) {
            copy_visible(&picture_(x, y), picture_.channels, width, &out(x, y));
          } else {
            std::fill_n(&out(x, y), 4 * width, 0);
          }
        }
      }
    });
  }

 private:
  template <class Body>
  void for_each_cell_row(const Body& body) const {
    for_each_band(rows_, static_cast<double>(map_.width) * side_, [&](int first, int end) {
      for (int j = first; j < end; ++j) body(j);
    });
  }

  /// Fills in a row of `near_`.
  void survey(int j) {
    const int width = map_.width;
    std::vector<std::uint8_t> columns(width);
    std::uint8_t* __restrict found = columns.data();
    for (int y = std::max(j - 1, 0) * side_; y < std::min((j + 2) * side_, map_.height); ++y) {
      const std::uint8_t* __restrict row = map_.row(y);
      for (int x = 0; x < width; ++x) found[x] |= on_object(row[x]) ? kObject : kBackground;
    }
    for (int i = 0; i < columns_; ++i) {
      near_(i, j) = std::accumulate(found + std::max(i - 1, 0) * side_,
                                    found + std::min((i + 2) * side_, width), std::uint8_t{0},
                                    std::bit_or<std::uint8_t>());
    }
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
        const float pure = alpha < 254.5F / 255 ? colour[c] + (1 - mixed) * span[c] : colour[c];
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
  Image<Sums> sums_;          ///< Set only within reach of the outline.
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
