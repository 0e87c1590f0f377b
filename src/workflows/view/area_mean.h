// Shrinking a picture that arrives in pieces.
#pragma once

#include <vector>

#include "smalti/image.h"

namespace smalti::view {

/// Each pixel of the result is the mean of the source's pixels that it covers, by area.
class AreaMean {
 public:
  /// `window` is in the result's pixels, each of which is `step` of the source's wide, 1 or more.
  AreaMean(const Rectangle& window, double step, int channels);

  /// The source's pixels that the window needs.
  Rectangle needed() const;
  /// A part of needed() whose corner is at (x, y) in the source.
  void add(PictureView piece, int x, int y);
  /// With `coverage`, one more channel says how much of each pixel the pieces covered.
  Picture result(bool coverage) const;

 private:
  Rectangle window_;
  double step_;
  int channels_;
  /// Each pixel's sums, then its weight. There is a spare pixel on every side.
  Image<float> sums_;
};

/// A copy with no side longer than `most`.
Picture shrunk_to_fit(PictureView picture, int most);

}  // namespace smalti::view
