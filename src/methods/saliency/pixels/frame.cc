#include "methods/saliency/pixels/frame.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace smalti::salient {
namespace {

constexpr int kSamples = 64;  // Along each line.

/// The lines of a picture, counted inwards from its top, bottom, left or right.
class Side {
 public:
  Side(PictureView picture, int side) {
    const bool level = side < 2;
    const std::ptrdiff_t inwards = level ? picture.stride : 3;
    lines_ = level ? picture.height : picture.width;
    const int length = level ? picture.width : picture.height;
    start_ = picture.data + side % 2 * (lines_ - 1) * inwards;
    inwards_ = side % 2 == 0 ? inwards : -inwards;
    for (int i = 0; i < kSamples; ++i) {
      samples_[i] = (2 * i + 1) * length / (2 * kSamples) * (level ? 3 : picture.stride);
    }
  }

  /// The depth of a plain bar that ends in a straight edge along the whole side, or 0.
  int bar() const {
    const auto plain = [&](int line) {
      return share(
          [&](std::ptrdiff_t at) { return differ(line * inwards_ + at, samples_[0], 10); });
    };
    int depth = 0;
    while (depth < lines_ * 2 / 5 && plain(depth) < 0.05F) ++depth;
    if (depth == 0 || depth == lines_ * 2 / 5) return 0;
    return plain(depth + 1) > 0.85F ? depth + 1 : 0;
  }

  /// The depth of the innermost straight edge near the side, or 0.
  int rim() const {
    for (int line = lines_ / 10; line >= 2; --line) {
      const auto edge = [&](std::ptrdiff_t at) {
        return differ(line * inwards_ + at, (line - 2) * inwards_ + at, 20);
      };
      if (share(edge) > 0.7F) return line;
    }
    return 0;
  }

  /// Whether the outermost line has this colour.
  bool is_all(const std::uint8_t* colour) const {
    return share([&](std::ptrdiff_t at) { return differ(at, colour - start_, 10); }) < 0.05F;
  }

 private:
  bool differ(std::ptrdiff_t a, std::ptrdiff_t b, int by) const {
    const auto step = [&](int c) { return std::abs(start_[a + c] - start_[b + c]); };
    return std::max({step(0), step(1), step(2)}) > by;
  }

  template <class Test>
  float share(const Test& test) const {
    return static_cast<float>(std::ranges::count_if(samples_, test)) / kSamples;
  }

  const std::uint8_t* start_;
  std::ptrdiff_t inwards_;
  int lines_;
  std::array<std::ptrdiff_t, kSamples> samples_{};
};

/// Whether what one colour surrounds is a product with straight sides, rather than a framed photo.
bool is_margin(PictureView picture, const std::array<int, 4>& depth) {
  const auto [thinnest, thickest] = std::ranges::minmax(depth);
  const bool light = *std::min_element(picture.data, picture.data + 3) >= 200;
  const bool thin = 30 * thickest <= std::max(picture.width, picture.height);
  return thinnest == 0 || (!thin && (light || thickest > 2 * thinnest));
}

}  // namespace

Rectangle inside_frame(PictureView picture) {
  constexpr int kLeastSide = 32;
  std::array<int, 4> depth{};
  if (std::min(picture.width, picture.height) >= kLeastSide) {
    const std::array<Side, 4> sides{{{picture, 0}, {picture, 1}, {picture, 2}, {picture, 3}}};
    for (int i = 0; i < 4; ++i) depth[i] = sides[i].rim();
    // One or two straight edges are as likely a horizon or a wall, unless they are a matched pair.
    if (std::ranges::count(depth, 0) > 1) {
      for (int i = 0; i < 4; i += 2) {
        const auto matched = [](int a, int b) { return a > 0 && b > 0 && std::abs(a - b) <= 2; };
        if (matched(depth[i], depth[i + 1])) continue;
        depth[i] = sides[i].bar();
        depth[i + 1] = depth[i] > 0 ? sides[i + 1].bar() : 0;
        if (!matched(depth[i], depth[i + 1])) depth[i] = depth[i + 1] = 0;
      }
    }
    const auto is_plain = [&](const Side& side) { return side.is_all(picture.data); };
    if (std::ranges::all_of(sides, is_plain) && is_margin(picture, depth)) depth = {};
  }
  return {depth[2], depth[0], picture.width - depth[2] - depth[3],
          picture.height - depth[0] - depth[1]};
}

}  // namespace smalti::salient
