// From stored samples to the colours that a viewer shows.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "core/bands.h"
#include "core/image_checks.h"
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

/// Floats have no fixed range. Most run to 1, with highlights somewhat beyond; the others are
/// 8-bit, 16-bit or 32-bit values that were converted as they stood.
float white_level(std::span<const float> samples) {
  if (!std::ranges::all_of(samples, [](float v) { return std::isfinite(v); })) {
    throw InputError("it holds NaN or infinity, which is no colour");
  }
  const auto beyond = [&](float level) {
    return std::ranges::count_if(samples, [=](float v) { return v > level; }) >
           std::ssize(samples) / 100;
  };
  if (!beyond(8)) return 1;
  if (!beyond(512)) return 255;
  return beyond(0x1p17F) ? 0x1p32F : 65535;
}

/// Cameras put 8 to 14 bits into 16-bit files as they stand.
unsigned white_level(std::span<const std::uint16_t> samples) {
  const unsigned most =
      std::reduce(samples.begin(), samples.end(), std::uint16_t{0}, std::bit_or());
  unsigned white = 255;
  while (white < most) white = 4 * white + 3;
  return white;
}

void display(const Picture& from, std::span<const std::uint8_t> profile, Picture& to) {
  std::ranges::copy(from.samples(), to.samples().begin());
  photo::convert_to_srgb(to.view(), profile);
}

void display(const Image<std::uint16_t>& from, std::span<const std::uint8_t> profile, Picture& to) {
  const auto convert = photo::converter_to_srgb<std::uint16_t>(profile, to.channels());
  // A profile speaks of the whole range.
  if (const unsigned white = profile.empty() ? white_level(from.samples()) : 65535; white < 65535) {
    const float scale = 255 / static_cast<float>(white);
    std::ranges::transform(from.samples(), to.samples().begin(),
                           [=](float v) { return v * scale + 0.5F; });
    return;
  }
  for_each_band(to.height(), to.width(), [&](int first, int end) {
    for (int y = first; y < end; ++y) {
      display_row(from.row(y), to.row(y), to.width(), to.channels(), convert.get());
    }
  });
}

void display(const Image<float>& from, std::span<const std::uint8_t> profile, Picture& to) {
  const auto convert = photo::converter_to_srgb<std::uint16_t>(profile, to.channels());
  const float scale = 65535 / white_level(from.samples());
  for_each_band(to.height(), to.width(), [&](int first, int end) {
    std::vector<std::uint16_t> row(to.view().stride);
    for (int y = first; y < end; ++y) {
      std::transform(from.row(y), from.row(y) + row.size(), row.begin(),
                     [=](float v) { return std::clamp(v * scale + 0.5F, 0.0F, 65535.0F); });
      display_row(row.data(), to.row(y), to.width(), to.channels(), convert.get());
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
