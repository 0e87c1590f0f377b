// Any picture as opaque RGB.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "smalti/image.h"

namespace smalti::salient {

inline bool has_alpha(PictureView picture) { return picture.channels % 2 == 0; }

/// Shows a picture over a backdrop that is unlike its visible colours, so that what is hidden under
/// transparent pixels has no effect, and what is visible stands out.
class OpaquePicture {
 public:
  explicit OpaquePicture(PictureView picture);

  int width() const { return picture_.width; }
  int height() const { return picture_.height; }
  PictureView source() const { return picture_; }
  OpaquePicture crop(const Rectangle& part) const;

  /// A row as RGB, which may be read up to padded(width()) pixels. It may lie in `scratch`.
  const std::uint8_t* row(int y, std::vector<std::uint8_t>& scratch) const;

 private:
  PictureView picture_;
  std::array<int, 3> backdrop_{};
};

}  // namespace smalti::salient
