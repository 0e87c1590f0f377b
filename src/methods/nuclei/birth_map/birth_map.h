// The learned birth map: a small convolutional network that proposes and scores ellipses. All of
// its arithmetic is in integers. training/README.md describes it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "smalti/image.h"

namespace smalti::birth_map {

/// The size of the pixels that the network reads.
constexpr double kMicrometresPerPixel = 0.5;
/// Windows lie on a grid of this many pixels, and their sizes are multiples of it.
constexpr int kAlignment = 8;
/// The pixels on each side of a window that are only context. A multiple of kAlignment.
constexpr int kMargin = 48;
/// Positions and lengths are in pixels times this.
constexpr int kSubpixels = 16;
/// No semi-axis is shorter or longer than these, in pixels.
constexpr int kLeastSemiAxis = 1;
constexpr int kMostSemiAxis = 48;
/// A centre lies at most this many pixels outside the core that proposed it, in x and in y.
constexpr int kMostOffset = 8;
/// An angle of pi.
constexpr int kHalfTurn = 1024;
/// A probability of 1.
constexpr int kCertain = 65535;
/// The score above which a proposal is better kept than dropped.
constexpr int kNeutralScore = kCertain * 45 / 100;
/// Nothing is proposed below this score.
constexpr int kLeastScore = kCertain * 15 / 100;

/// An ellipse at a local maximum of the birth map.
struct Proposal {
  /// From the corner of the window's first pixel, margin included, so a pixel's centre is at half.
  std::int32_t x = 0;
  std::int32_t y = 0;
  std::uint16_t semi_major = 0;
  std::uint16_t semi_minor = 0;
  /// Of the major axis, from the x axis toward the y axis, below kHalfTurn.
  std::uint16_t angle = 0;
  std::uint16_t score = 0;

  bool operator==(const Proposal&) const = default;
};

/// The proposals of a window's core, which is the window less kMargin on each side, in the raster
/// order of their maxima. Cores that tile a slide give each proposal once, and give the same ones
/// for every tiling and on every instruction set. Proposals may overlap one another.
///
/// `window` is RGB. Its size, and its position on the slide, are multiples of kAlignment. Pixels
/// beyond the slide's edge should be white. Runs on the calling thread; threads may call at once.
std::vector<Proposal> propose(PictureView window);

/// Differs whenever the weights do, so that work kept on disk is not mixed with another model's.
std::string_view model_id();

}  // namespace smalti::birth_map
