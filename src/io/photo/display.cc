// From stored samples to the colours that a viewer shows.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/bands.h"
#include "core/image_checks.h"
#include "core/white_level.h"
#include "io/photo/colour_profile.h"
#include "io/photo/formats.h"
#include "smalti/error.h"

namespace smalti {
namespace {

void display_row(const std::uint16_t* from, std::uint8_t* to, int width, int channels,
                 const photo::RowConverter<std::uint16_t>* convert) {
  std::transform(from, from + width * channels, to, [](unsigned v) { return (v + 128) / 257; });
  if (convert != nullptr) (*convert)(from, to, width);
}

void display(const Picture& from, std::span<const std::uint8_t> profile, Picture& to) {
  std::ranges::copy(from.samples(), to.samples().begin());
  photo::convert_to_srgb(to.view(), profile);
}

template <class T>
void display(const Image<T>& from, std::span<const std::uint8_t> profile, Picture& to) {
  constexpr bool kWhole = std::is_integral_v<T>;
  if (!kWhole && !std::ranges::all_of(from.samples(), [](float v) { return std::isfinite(v); })) {
    throw InputError("it holds NaN or infinity, which is no colour");
  }
  const int channels = to.channels();
  const auto convert = photo::converter_to_srgb<std::uint16_t>(profile, channels);
  // A profile speaks of the whole range of 16 bits.
  const WhiteLevels white =
      kWhole && !profile.empty() ? WhiteLevels{65535, 65535} : white_levels(from.view());
  const auto stretched = [](float value, double most) {
    const float scale = 65535 / static_cast<float>(most);
    return static_cast<std::uint16_t>(std::clamp(value * scale + 0.5F, 0.0F, 65535.0F));
  };
  const auto stretch = [&](const T* samples, std::vector<std::uint16_t>& row) {
    if constexpr (kWhole) {
      if (white.colour == 65535) return samples;
    }
    row.resize(to.view().stride);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = stretched(samples[i], white.colour);
    if (white.alpha != white.colour) {
      for (std::size_t i = channels - 1; i < row.size(); i += channels) {
        row[i] = stretched(samples[i], white.alpha);
      }
    }
    return std::as_const(row).data();
  };
  for_each_band(to.height(), to.width(), [&](int first, int end) {
    std::vector<std::uint16_t> row;
    for (int y = first; y < end; ++y) {
      display_row(stretch(from.row(y), row), to.row(y), to.width(), channels, convert.get());
    }
  });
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
        Picture picture(samples.width(), samples.height(), samples.channels());
        display(samples, image.profile, picture);
        return picture;
      },
      image.samples);
}

}  // namespace smalti
