#include "core/white_level.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <iterator>
#include <type_traits>

namespace smalti {
namespace {

/// Black, and what is far beyond a white of 1, 255 and 65535.
constexpr float kBounds[] = {0, 8, 512, 0x1p17F};

/// Calls use(sample) for some channels of a row. Taking all of them is a loop that vectorises.
template <class T, class Use>
void for_each_sample(ImageView<const T> image, int y, int first, int count, const Use& use) {
  const T* row = image.row(y);
  const int length = image.width * image.channels;
  if (count == image.channels) return void(std::for_each(row, row + length, use));
  for (int i = first; i < length; i += image.channels) std::for_each_n(row + i, count, use);
}

}  // namespace

template <class T>
void WhiteMeter::add(ImageView<const T> image, int first, int count) {
  for (int y = 0; y < image.height; ++y) {
    T greatest = 0;
    int uneven = 0;
    if constexpr (std::is_integral_v<T>) {
      for_each_sample(image, y, first, count, [&](T sample) {
        greatest = std::max(greatest, sample);
        uneven |= (sample ^ sample >> 8) & 0xFF;
      });
    } else {
      has_floats_ = true;
      std::int32_t greatest_bits = 0;
      std::array<int, std::size(kBounds)> beyond{};
      int fractions = 0;
      for_each_sample(image, y, first, count, [&](T given) {
        const float sample = std::abs(given) <= FLT_MAX ? given : 0;
        // Positive floats are in the order of their bits, whose greatest vectorises.
        greatest_bits = std::max(greatest_bits, std::bit_cast<std::int32_t>(sample));
        for (std::size_t i = 0; i < beyond.size(); ++i) beyond[i] += sample > kBounds[i];
        const auto whole = static_cast<int>(std::clamp(sample, 0.0F, 65535.0F));
        fractions += static_cast<float>(whole) != sample;
        uneven |= (whole ^ whole >> 8) & 0xFF;
      });
      greatest = std::bit_cast<float>(greatest_bits);
      for (std::size_t i = 0; i < beyond.size(); ++i) beyond_[i] += beyond[i];
      has_fractions_ |= fractions > 0;
    }
    greatest_ = std::max<float>(greatest_, greatest);
    has_uneven_bytes_ |= uneven != 0;
  }
}

double WhiteMeter::white() const {
  if (has_floats_ && greatest_ <= 1) return 1;
  if (has_fractions_) {
    const auto often_beyond = [this](int bound) { return beyond_[bound] > beyond_[0] / 100; };
    if (!often_beyond(1)) return 1;
    if (!often_beyond(2)) return 255;
    if (often_beyond(3)) return 0x1p32;
  } else if (greatest_ > 0 && !has_uneven_bytes_) {
    return 65535;
  }
  double white = 255;
  while (white < std::min(greatest_, 65535.0F)) white = 4 * white + 3;
  return white;
}

template <class T>
WhiteLevels white_levels(ImageView<const T> image) {
  const bool has_alpha = image.channels == 2 || image.channels == 4;
  const int colours = image.channels - (has_alpha ? 1 : 0);
  WhiteMeter colour;
  colour.add(image, 0, colours);
  if (!has_alpha) return {colour.white(), colour.white()};
  WhiteMeter alpha;
  alpha.add(image, colours, 1);
  // A faint layer has no fewer bits than its colours, but floats often keep alpha from 0 to 1.
  return {colour.white(), alpha.white() == 1 ? 1 : std::max(alpha.white(), colour.white())};
}

template void WhiteMeter::add(ImageView<const std::uint16_t>, int, int);
template void WhiteMeter::add(ImageView<const float>, int, int);
template WhiteLevels white_levels(ImageView<const std::uint16_t>);
template WhiteLevels white_levels(ImageView<const float>);

}  // namespace smalti
