#include "core/eight_bits.h"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "core/bands.h"

namespace smalti {
namespace {

/// Takes every `step`th of the samples, from `first`.
template <class T>
void stretch(const T* from, std::span<std::uint16_t> to, std::size_t first, std::size_t step,
             double white) {
  const float scale = 65535 / static_cast<float>(white);
  for (std::size_t i = first; i < to.size(); i += step) {
    const float value = std::min(std::max(from[i] * scale + 0.5F, 0.0F), 65535.0F);
    to[i] = static_cast<std::uint16_t>(value);
  }
}

/// The row with white at 65535: itself, or a copy in `buffer`.
template <class T>
const std::uint16_t* wide_row(ImageView<const T> image, int y, const WhiteLevels& white,
                              std::vector<std::uint16_t>& buffer) {
  if constexpr (std::is_integral_v<T>) {
    if (white.colour == 65535) return image.row(y);
  }
  buffer.resize(std::size_t{1} * image.width * image.channels);
  stretch(image.row(y), buffer, 0, 1, white.colour);
  if (white.alpha != white.colour) {
    stretch(image.row(y), buffer, image.channels - 1, image.channels, white.alpha);
  }
  return buffer.data();
}

}  // namespace

template <class T>
Picture to_eight_bits(ImageView<const T> image, const WhiteLevels& white,
                      const RowRecolouring& recolour) {
  Picture picture(image.width, image.height, image.channels);
  for_each_band(image.height, image.width, [&](int first, int end) {
    std::vector<std::uint16_t> buffer;
    for (int y = first; y < end; ++y) {
      const std::uint16_t* const wide = wide_row(image, y, white, buffer);
      std::transform(wide, wide + picture.view().stride, picture.row(y),
                     [](unsigned value) { return (value + 128) / 257; });
      if (recolour) recolour(wide, picture.row(y), image.width);
    }
  });
  return picture;
}

template Picture to_eight_bits(ImageView<const std::uint16_t>, const WhiteLevels&,
                               const RowRecolouring&);
template Picture to_eight_bits(ImageView<const float>, const WhiteLevels&, const RowRecolouring&);

}  // namespace smalti
