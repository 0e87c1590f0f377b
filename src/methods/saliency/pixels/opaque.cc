#include "methods/saliency/pixels/opaque.h"

#include <algorithm>

#include "methods/saliency/pixels/plane.h"

namespace smalti::salient {
namespace {

using Colour = std::array<int, 3>;

/// The corner of the RGB cube that the fewest visible pixels are near.
Colour choose_backdrop(PictureView picture) {
  constexpr int kSamples = 32;  // Along each axis.
  const auto corner = [](int i) { return Colour{i % 2 * 255, i / 2 % 2 * 255, i / 4 * 255}; };
  std::array<float, 8> nearness{};
  for (int y = 0; y < picture.height; y += 1 + picture.height / kSamples) {
    for (int x = 0; x < picture.width; x += 1 + picture.width / kSamples) {
      for (int i = 0; i < 8; ++i) {
        int distance = 1000;
        for (int c = 0; c < 3; ++c) {
          const int step = picture(x, y, picture.channels == 2 ? 0 : c) - corner(i)[c];
          distance += step * step;
        }
        nearness[i] += picture(x, y, picture.channels - 1) / static_cast<float>(distance);
      }
    }
  }
  return corner(static_cast<int>(std::ranges::min_element(nearness) - nearness.begin()));
}

template <int kChannels>
void flatten(const std::uint8_t* __restrict in, std::ptrdiff_t width, Colour backdrop,
             std::uint8_t* __restrict out) {
  for (std::ptrdiff_t x = 0; x < width; ++x) {
    const unsigned alpha = kChannels % 2 == 0 ? in[x * kChannels + kChannels - 1] : 255;
    for (int c = 0; c < 3; ++c) {
      const unsigned value = in[x * kChannels + (kChannels < 3 ? 0 : c)];
      const std::uint16_t mixed = value * alpha + backdrop[c] * (255 - alpha) + 127;
      out[3 * x + c] = alpha == 255 ? value : mixed / 255;
    }
  }
}

}  // namespace

OpaquePicture::OpaquePicture(PictureView picture) : picture_(picture) {
  if (has_alpha(picture)) backdrop_ = choose_backdrop(picture);
}

OpaquePicture OpaquePicture::crop(const Rectangle& part) const {
  OpaquePicture cropped = *this;
  cropped.picture_ = picture_.crop(part);
  return cropped;
}

const std::uint8_t* OpaquePicture::row(int y, std::vector<std::uint8_t>& scratch) const {
  const std::uint8_t* in = picture_.row(y);
  const int width = picture_.width;
  if (picture_.channels == 3 && width == padded(width)) return in;
  scratch.resize(std::size_t{3} * padded(width));
  switch (picture_.channels) {
    case 1:
      flatten<1>(in, width, backdrop_, scratch.data());
      break;
    case 2:
      flatten<2>(in, width, backdrop_, scratch.data());
      break;
    case 3:
      std::copy_n(in, std::size_t{3} * width, scratch.data());
      break;
    default:
      flatten<4>(in, width, backdrop_, scratch.data());
  }
  return scratch.data();
}

}  // namespace smalti::salient
