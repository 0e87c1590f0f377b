// The scan of a lossless JPEG frame (ITU-T T.81, annex H).
#pragma once

#include "io/dicom/codecs.h"
#include "io/jpeg_huffman.h"

namespace smalti::dicom {

/// What the headers say, once the library has accepted them.
struct LosslessCoding {
  jpeg::HuffmanSpec table;
  int precision = 0;
  int predictor = 0;
};

/// `bytes` start with the scan, which has no restarts and no point transform. False unless it is
/// flawless and ends the image.
bool decode_lossless_scan(const LosslessCoding& coding, Bytes bytes, FrameView to);

}  // namespace smalti::dicom
