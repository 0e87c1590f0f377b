// A place in a depth video and its guide. Videos are read forwards only, so going back starts over.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "workflows/depth/depth_plane.h"

namespace smalti::view {

class DepthCursor {
 public:
  /// Stands before the first frame. `truth` may be empty.
  DepthCursor(const DepthFiles& files, const std::string& truth, int threads);

  const filter_files::FrameSource& source() const { return *sources_[kDepth]; }
  std::int64_t index() const { return index_; }
  /// Throws InputError after the last frame.
  void advance();
  /// The number of frames. It may use the cursor up.
  std::int64_t count(const Context& context);

  /// Decodes the frame, for the functions below.
  void load();
  const Samples& depth() const { return depth_.depth(); }
  PictureView guide() const;
  /// Null if there is none.
  const Samples* truth() const { return sources_[kTruth] ? &truth_.depth() : nullptr; }
  int bits() const { return filter_files::coded_bits(source(), depth()); }
  int truth_bits() const { return filter_files::coded_bits(*sources_[kTruth], truth_.depth()); }
  DepthSummary filter(DepthFilter& with, Samples& result) const;

 private:
  enum Role { kDepth, kGuide, kTruth, kRoles };

  Context context_;
  std::array<std::unique_ptr<filter_files::FrameSource>, kRoles> sources_;
  std::unique_ptr<filter_files::Lockstep> lockstep_;
  std::array<filter_files::SourceFrame, kRoles> frames_;
  filter_files::Part depth_part_ = filter_files::Part::kWhole;
  filter_files::Part guide_part_ = filter_files::Part::kWhole;
  std::int64_t index_ = -1;
  bool loaded_ = false;
  std::optional<double> stream_qp_;
  filter_files::DepthPlane depth_;
  filter_files::DepthPlane truth_;
  Picture picture_;
};

}  // namespace smalti::view
