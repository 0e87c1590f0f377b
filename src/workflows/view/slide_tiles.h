// A slide as the square tiles of a map, whatever levels and tiles its file has.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "io/slide/slide.h"
#include "workflows/view/view.h"

namespace smalti::view {

Reply png_reply(PictureView picture);

class SlideTiles {
 public:
  static constexpr int kSide = 512;

  explicit SlideTiles(slide::Slide slide) : slide_(std::move(slide)) {}

  const slide::Slide& slide() const { return slide_; }

  /// The PNG at `column` and `row` of the slide shrunk by 2 to the power `level`. It is transparent
  /// beyond the slide.
  Reply tile(const Request& request);

 private:
  slide::Slide slide_;
  std::mutex mutex_;
  /// Tiles that no stored level is near to, and that were slow to make.
  std::map<std::array<int, 3>, Reply> kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace smalti::view
