// What one frame of a video hands to the next.
#pragma once

#include <vector>

#include "methods/saliency/regions.h"

namespace smalti::salient {

class History {
 public:
  /// Starts a frame, given shrunk as RGB. Returns whether it begins a shot, in which case all that
  /// went before is forgotten.
  bool begin_frame(PictureView small, int width, int height);

  /// Moves fresh seeds most of the way to where the last frame's centres ended.
  void resume(const Rectangle& region, std::vector<Centre>& centres) const;

  /// Steadies the control map with the last frame's, and returns where the solver is to start.
  /// Each superpixel inherits from those of like colour and place, as far as there are any.
  Values inherit(const Regions& regions, Values& control) const;

  void remember(const Rectangle& region, std::vector<Centre> centres, const Regions& regions,
                const Values& control, const Values& solution);

  /// Holds the map near the last frame's at the pixels whose colour has not changed. Both are at
  /// the working size, inside any frame.
  void steady(PictureView rgb, ImageView<std::uint8_t> map);

 private:
  int width_ = 0;
  int height_ = 0;
  Picture thumbnail_;
  Rectangle region_;
  std::vector<Centre> centres_;
  Plane<float> features_;
  Values control_;
  Values solution_;
  Picture rgb_;
  Image<float> map_;
};

}  // namespace smalti::salient
