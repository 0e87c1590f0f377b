// SLIC superpixels (Achanta et al., 2012): k-means on CIE Lab colour and position, in which a pixel
// may join only a centre that is within one grid step of it along each axis.
#pragma once

#include <cstdint>

#include "smalti/context.h"
#include "smalti/image.h"
#include "smalti/options.h"

namespace smalti {

struct SuperpixelOptions {
  int count = 300;  ///< The result has about this many, and never more than pixels.
  double compactness = 10;
  int iterations = 10;
};

OptionTable option_table(SuperpixelOptions& options);

struct Superpixels {
  /// From 0 to count - 1, in the order of their first pixels. Each superpixel is 4-connected, and
  /// covers at least a quarter of a grid cell.
  Image<std::int32_t> labels;
  int count = 0;
};

/// Throws InputError for bad options or a picture that is empty or too large.
Superpixels superpixels(PictureView picture, const SuperpixelOptions& options = {},
                        const Context& context = {});

}  // namespace smalti
