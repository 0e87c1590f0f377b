// JPEG 2000 tiles, through OpenJPEG.
#include <algorithm>
#include <bit>

#include "io/jpeg2000_decoder.h"
#include "io/slide/codecs.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

/// Repeats the samples of a component that has fewer than the first.
void copy_component(const opj_image_comp_t& component, const opj_image_comp_t& first, RgbView to,
                    int channel) {
  if (component.data == nullptr || component.w == 0 || component.h == 0 || component.prec < 8) {
    throw InputError("its JPEG 2000 has an empty component, or one of under 8 bits");
  }
  const std::int64_t offset = component.sgnd != 0 ? std::int64_t{1} << (component.prec - 1) : 0;
  const int shift = std::bit_width(std::max(component.dx / first.dx, 1U)) - 1;
  for (unsigned y = 0; y < first.h; ++y) {
    const std::size_t row = std::min(y * first.dy / component.dy, component.h - 1);
    const OPJ_INT32* const from = component.data + row * component.w;
    std::uint8_t* const out = to.row(static_cast<int>(y)) + channel;
    for (unsigned x = 0; x < first.w; ++x) {
      const std::int64_t sample = from[std::min(x >> shift, component.w - 1)] + offset;
      out[x * to.channels] = static_cast<std::uint8_t>(sample >> (component.prec - 8));
    }
  }
}

}  // namespace

DecodedSize decode_jpeg2000(const CodedTile& tile, RgbView to) {
  Jpeg2000Decoder decoder(tile.bytes, tile.reduction);
  const opj_image_t& image = decoder.image();
  if (image.x1 - image.x0 > static_cast<unsigned>(to.width * tile.reduction) ||
      image.y1 - image.y0 > static_cast<unsigned>(to.height * tile.reduction)) {
    throw InputError("its JPEG 2000 is larger than a tile");
  }
  decoder.decode();

  const opj_image_comp_t& first = image.comps[0];
  const bool colour = image.numcomps >= 3 && to.channels == 3;
  const RgbView filled = to.crop({0, 0, static_cast<int>(first.w), static_cast<int>(first.h)});
  if (filled.width > to.width || filled.height > to.height) {
    throw InputError("its JPEG 2000 is larger than a tile");
  }
  for (int c = 0; c < to.channels; ++c) copy_component(image.comps[colour ? c : 0], first, to, c);
  if (colour && !decoder.transforms_colours() &&
      (tile.ycbcr || image.color_space == OPJ_CLRSPC_SYCC || image.comps[1].dx != first.dx)) {
    ycbcr_to_rgb(filled);
  }
  return {filled.width, filled.height};
}

int most_jpeg2000_reduction(std::span<const std::uint8_t> bytes) {
  return std::min(1 << std::clamp(Jpeg2000Decoder(bytes, 1).resolutions() - 1, 0, 8),
                  kMostJpegReduction);
}

void ycbcr_to_rgb(RgbView pixels) {
  const auto to_byte = [](int scaled) {
    return static_cast<std::uint8_t>(std::clamp((scaled + (1 << 15)) >> 16, 0, 255));
  };
  for (int y = 0; y < pixels.height; ++y) {
    std::uint8_t* pixel = pixels.row(y);
    for (int x = 0; x < pixels.width; ++x, pixel += 3) {
      // ITU-T T.871's coefficients, times 65536.
      const int luma = pixel[0] << 16;
      const int blue = pixel[1] - 128;
      const int red = pixel[2] - 128;
      pixel[0] = to_byte(luma + 91881 * red);
      pixel[1] = to_byte(luma - 22554 * blue - 46802 * red);
      pixel[2] = to_byte(luma + 116130 * blue);
    }
  }
}

}  // namespace smalti::slide
