// libvips, as this folder uses it.
#pragma once

#include <vips/vips8>

#include <cstdint>
#include <memory>
#include <type_traits>

#include "smalti/image.h"

namespace smalti::photo {

using GlibMemory = std::unique_ptr<void, decltype(&g_free)>;

/// Call it before anything else of libvips'. The library then keeps no results, prints no warnings
/// and does each piece of work on one thread, since the job's own threads fill the cores. Its
/// log of errors is shared by all threads, and so says nothing certain of any one file.
void start_libvips();

template <class T>
constexpr VipsBandFormat kBandFormat = std::is_same_v<T, std::uint8_t>    ? VIPS_FORMAT_UCHAR
                                       : std::is_same_v<T, std::uint16_t> ? VIPS_FORMAT_USHORT
                                                                          : VIPS_FORMAT_FLOAT;

/// Refers to the samples, which must be dense and must outlive it.
template <class T>
vips::VImage wrap(ImageView<const T> image) {
  constexpr bool kWide = std::is_same_v<T, std::uint16_t>;
  constexpr auto kGrey = kWide ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  constexpr auto kColour = kWide ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
  constexpr double kPixelsPerMillimetre = 72 / 25.4;
  return vips::VImage::new_from_memory(const_cast<T*>(image.data),
                                       image.pixels() * image.channels * sizeof(T), image.width,
                                       image.height, image.channels, kBandFormat<T>)
      .copy(vips::VImage::option()
                ->set("interpretation", image.channels < 3 ? kGrey : kColour)
                ->set("xres", kPixelsPerMillimetre)
                ->set("yres", kPixelsPerMillimetre));
}

}  // namespace smalti::photo
