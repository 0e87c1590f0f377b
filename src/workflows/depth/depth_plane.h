// A frame as one channel of depth.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workflows/depth/frame_source.h"

namespace smalti::filter_files {

enum class Part { kWhole, kLeft, kRight };

/// Throws InputError, naming `name`, for a half of an odd width.
Rectangle part_of(int width, int height, Part part, const std::string& name);

/// The bits of coded depth, or 0 for the sensor depth that 16-bit and float samples usually are.
int coded_bits(const FrameSource& source, const Samples& depth);

/// Throws InputError for whole numbers of two widths, which are on two scales. Floats may hold the
/// levels of either.
void require_same_scale(const FrameSource& result, const FrameSource& truth);

/// Keeps its buffers from one frame to the next.
class DepthPlane {
 public:
  /// Grey and luma are taken as they are stored, and alpha is ignored. Throws InputError for RGB
  /// that is not grey, such as a colour map's.
  void load(const FrameSource& source, const SourceFrame& frame, Part part = Part::kWhole);

  const Samples& depth() const { return is_stored_ ? stored_.samples : extracted_; }
  /// The whole frame, if it is a still.
  const StoredImage& stored() const { return stored_; }

 private:
  StoredImage stored_;
  Samples extracted_;
  bool is_stored_ = false;
};

/// Warns if the frame is YUV with colours in it, as when the inputs were swapped.
void warn_of_colour(const FrameSource& source, const SourceFrame& frame, Part part,
                    std::vector<std::string>& warnings);

}  // namespace smalti::filter_files
