// A place in a depth video and its guide. Videos are read forwards only, so going back starts over.
#pragma once

#include <array>
#include <memory>

#include "workflows/depth/depth_input.h"

namespace smalti::view {

class DepthCursor {
 public:
  /// Stands before the first frame. `truth` may be empty.
  DepthCursor(const DepthFiles& files, const std::string& truth, int threads);

  const filter_files::FrameSource& source() const { return input_.depth(); }
  std::int64_t index() const { return index_; }
  /// Throws InputError after the last frame.
  void advance();
  /// The number of frames. It may use the cursor up.
  std::int64_t count(const Context& context);

  /// Decodes the frame, for the functions below.
  void load();
  const Samples& depth() const { return pixels_.plane.depth(); }
  PictureView guide() const { return pixels_.guide; }
  /// Null if there is none.
  const Samples* truth() const { return truth_source_ ? &truth_.depth() : nullptr; }
  int bits() const { return filter_files::coded_bits(source(), depth()); }
  int truth_bits() const { return filter_files::coded_bits(*truth_source_, truth_.depth()); }
  DepthSummary filter(DepthFilter& with, Samples& result) {
    return input_.filter(with, frames_, pixels_, result);
  }
  /// They come from the first frame.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Context context_;
  filter_files::DepthInput input_;
  std::unique_ptr<filter_files::FrameSource> truth_source_;
  std::unique_ptr<filter_files::Lockstep> lockstep_;
  /// The depth's, the guide's and the truth's.
  std::array<filter_files::SourceFrame, 3> frames_;
  std::int64_t index_ = -1;
  bool loaded_ = false;
  filter_files::DepthPixels pixels_;
  filter_files::DepthPlane truth_;
  std::vector<std::string> warnings_;
};

}  // namespace smalti::view
