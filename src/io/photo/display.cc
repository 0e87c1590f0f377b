// From stored samples to the colours that a viewer shows.
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/bands.h"
#include "core/eight_bits.h"
#include "core/image_checks.h"
#include "io/photo/colour_profile.h"
#include "io/photo/formats.h"
#include "smalti/error.h"

namespace smalti {
namespace {

Picture display(const Picture& stored, std::span<const std::uint8_t> profile) {
  Picture picture(stored.width(), stored.height(), stored.channels());
  std::ranges::copy(stored.samples(), picture.samples().begin());
  photo::convert_to_srgb(picture.view(), profile);
  return picture;
}

template <class T>
Picture display(const Image<T>& stored, std::span<const std::uint8_t> profile) {
  constexpr bool kWhole = std::is_integral_v<T>;
  if (!kWhole && !std::ranges::all_of(stored.samples(), [](float v) { return std::isfinite(v); })) {
    throw InputError("it holds NaN or infinity, which is no colour");
  }
  const auto convert = photo::converter_to_srgb<std::uint16_t>(profile, stored.channels());
  // A profile speaks of the whole range of 16 bits.
  const WhiteLevels white =
      kWhole && !profile.empty() ? WhiteLevels{65535, 65535} : white_levels(stored.view());
  return to_eight_bits(stored.view(), white, convert ? std::cref(*convert) : RowRecolouring());
}

}  // namespace

void photo::convert_to_srgb(ImageView<std::uint8_t> picture,
                            std::span<const std::uint8_t> profile) {
  const auto convert = photo::converter_to_srgb<std::uint8_t>(profile, picture.channels);
  if (!convert) return;
  for_each_band(picture.height, picture.width, [&](int first, int end) {
    for (int y = first; y < end; ++y) (*convert)(picture.row(y), picture.row(y), picture.width);
  });
}

Picture to_picture(const StoredImage& image) {
  return std::visit(
      [&](const auto& samples) {
        require_image(samples.view(), 4, "the image");
        return display(samples, image.profile);
      },
      image.samples);
}

}  // namespace smalti
