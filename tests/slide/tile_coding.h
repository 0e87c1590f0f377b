// Compressing tiles for generated slides.
#pragma once

#include <cstdint>
#include <string>

#include "smalti/image.h"

namespace smalti {

enum class Coding {
  kJpegYcbcr,      ///< With 4:2:0 chroma and a JFIF marker.
  kJpegRgb,        ///< As Aperio's: with nothing in the stream that says so.
  kJpeg2000Ycbcr,  ///< As Aperio's: with 4:2:2 chroma.
  kJpeg2000Rgb,
  kDeflate,
  kNone,
};

/// The tile's bytes. JPEG takes one channel or three, and JPEG 2000, which is lossless, three.
std::string encode_tile(PictureView tile, Coding coding, int quality = 80);

/// Y, Cb or Cr of a pixel, as JPEG has them.
int ycbcr_sample(const std::uint8_t* rgb, int component);

/// A part of the plane that is covered with copies of the picture.
Picture repeated(PictureView picture, const Rectangle& part);

}  // namespace smalti
