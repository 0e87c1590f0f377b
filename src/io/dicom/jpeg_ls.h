// The scan of a lossless JPEG-LS frame (ITU-T T.87, annex A), with few branches. As with JPEG, the
// library reads the headers, and decodes any scan that this does not.
#pragma once

#include <array>

#include "io/dicom/codecs.h"

namespace smalti::dicom {

/// What the headers say. A parameter of 0 takes its default.
struct JpegLsCoding {
  int precision = 0;
  int most_sample = 0;
  std::array<int, 3> thresholds{};
  int reset = 0;
};

/// `bytes` start with the scan. False unless its parameters are usual ones, and it is flawless and
/// ends the image.
bool decode_jpeg_ls_scan(JpegLsCoding coding, Bytes bytes, FrameView to);

}  // namespace smalti::dicom
