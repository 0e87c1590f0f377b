// A picture in memory, as a slide of one level.
#include <cstring>
#include <utility>

#include "io/slide/formats.h"
#include "smalti/photo_file.h"

namespace smalti::slide {
namespace {

constexpr int kTileSide = 256;

void flatten_row(const std::uint8_t* from, int channels, int width, std::uint8_t* to) {
  if (channels == 3) {
    std::memcpy(to, from, static_cast<std::size_t>(width) * 3);
    return;
  }
  for (int x = 0; x < width; ++x, from += channels) {
    const std::uint32_t alpha = channels == 1 ? 255 : from[channels - 1];
    for (int c = 0; c < 3; ++c) {
      *to++ = over_white((from[channels == 4 ? c : 0] * alpha + 127) / 255, alpha);
    }
  }
}

class PictureLevel : public Level {
 public:
  explicit PictureLevel(Picture picture)
      : Level({picture.width(), picture.height(), kTileSide, kTileSide}),
        picture_(std::move(picture)) {}

  void read(int column, int row, int /*reduction*/, RgbView tile) const override {
    const PictureView part = picture_.view().crop(grid.visible(column, row));
    for (int y = 0; y < part.height; ++y) {
      flatten_row(part.row(y), part.channels, part.width, tile.row(y));
    }
  }

 private:
  Picture picture_;
};

}  // namespace

void read_plain_image(const std::filesystem::path& path, Slide& slide) {
  slide.format = "plain image";
  slide.plain = true;
  slide.levels.push_back(std::make_unique<PictureLevel>(read_picture(path)));
}

}  // namespace smalti::slide
