// Which value is white in 16-bit and float pictures, whose types do not say.
#pragma once

#include <cstdint>

#include "smalti/image.h"

namespace smalti {

/// Judges white from the samples that it has been shown.
///
/// Cameras put 8 to 14 bits into 16 as they stand, so whole numbers have the least of 8, 10, 12, 14
/// and 16 bits that holds them all, or 16 if all are 8-bit levels times 257. Other floats run to 1,
/// with highlights beyond, unless over 1% of those above 0 are far beyond it: then they are
/// resampled values of 8 bits, of up to 16, or of 32.
class WhiteMeter {
 public:
  /// T is std::uint16_t or float. It reads `count` channels from `first`, and passes over what is
  /// not finite.
  template <class T>
  void add(ImageView<const T> image, int first, int count);

  double white() const;
  /// Whether no further 16-bit samples could change it.
  bool is_settled() const { return greatest_ >= 1 << 14; }

 private:
  float greatest_ = 0;
  bool has_floats_ = false;
  bool has_fractions_ = false;
  bool has_uneven_bytes_ = false;  ///< Some sample is no multiple of 257.
  std::int64_t beyond_[4] = {};    ///< How many samples pass each of four bounds.
};

struct WhiteLevels {
  double colour;
  double alpha;  ///< Of an opaque pixel. It often has more bits than the colours.
};

/// The last of 2 or 4 channels is alpha, and has no say in the colours' white.
template <class T>
WhiteLevels white_levels(ImageView<const T> image);

}  // namespace smalti
