// Depth and the colour that guides it, from two sources or from the halves of one.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workflows/depth/depth_plane.h"

namespace smalti::filter_files {

/// A frame's pixels. It keeps its buffers from one frame to the next.
struct DepthPixels {
  DepthPlane plane;
  Picture picture;
  PictureView guide;  ///< In `picture`.
  std::optional<double> stream_qp;
};

class DepthInput {
 public:
  /// The depth's and then, if there is one, the guide's.
  using Frames = std::span<const SourceFrame>;

  /// Throws InputError unless the files have either a guide or a packing.
  DepthInput(const DepthFiles& files, bool want_qp, const Context& context);

  FrameSource& depth() const { return *depth_; }
  /// Null if the colour is beside the depth.
  FrameSource* guide() const { return guide_.get(); }
  const FrameSource& colour() const { return guide_ ? *guide_ : *depth_; }
  /// Where the guide lies in the first frame of colour(). Results have its size.
  Rectangle guide_area() const;

  /// Several frames at once. Only the first adds to `warnings`.
  void load(Frames frames, DepthPixels& pixels, std::vector<std::string>& warnings) const;
  /// In order.
  DepthSummary filter(DepthFilter& with, Frames frames, const DepthPixels& pixels, Samples& result);

 private:
  const SourceFrame& colour_frame(Frames frames) const { return frames[guide_ ? 1 : 0]; }

  std::unique_ptr<FrameSource> depth_;
  std::unique_ptr<FrameSource> guide_;
  Part depth_part_ = Part::kWhole;
  Part guide_part_ = Part::kWhole;
  std::optional<double> stream_qp_;
};

}  // namespace smalti::filter_files
