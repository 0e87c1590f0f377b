// What the published model takes from a window: a grey image, and a birth map that is 1 near the
// middle of each dark blob and 0 elsewhere.
#pragma once

#include <cstdint>
#include <vector>

#include "smalti/image.h"

namespace smalti::nuclei {

/// The birth map at a pixel depends on those up to this far from it.
constexpr int kBlobReach = 21;

/// A blob's middle is a square of this radius that is darker by kBlobContrast than the square of
/// kBlobReach, and no lighter than its like at this distance along either axis.
constexpr int kBlobRadius = 3;
constexpr int kBlobContrast = 18;

struct Blobs {
  /// High where red light is absorbed and blue is not, as by haematoxylin. Each is the mean of 3 x
  /// 3 pixels, but for the outermost.
  Image<std::uint8_t> darkness;
  /// The indices of the pixels where the birth map is 1, in rising order.
  std::vector<std::int32_t> places;
};

/// No place lies in the RGB window's margin, which is over kBlobReach.
Blobs find_blobs(PictureView window, int margin);

}  // namespace smalti::nuclei
