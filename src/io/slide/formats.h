// The parts behind open_slide(). What they throw gives the cause alone, without the file's name.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "io/slide/slide.h"

namespace smalti::slide {

/// Whether the file is one that only OpenSlide knows how to put together.
bool is_vendor_slide(const std::filesystem::path& path);
Slide open_vendor_slide(const std::filesystem::path& path);

/// A file, or a folder of them.
Slide open_dicom_slide(const std::filesystem::path& path);

/// A TIFF in strips is a plain image: it comes back with what its tags say, and with no levels.
Slide open_tiff_slide(const std::filesystem::path& path);

/// Gives the slide its one level, in memory. Unlike the others, it names the file in errors.
void read_plain_image(const std::filesystem::path& path, Slide& slide);

/// Throws InputError for sizes that are not positive or are past the limits.
TileGrid checked_grid(std::int64_t width, std::int64_t height, std::int64_t tile_width,
                      std::int64_t tile_height);

/// Nothing unless `level` has the shape of `full`, made smaller. A whole number wherever rounding
/// the sides explains the rest.
std::optional<double> downsample_between(const TileGrid& full, const TileGrid& level);

/// Throws InputError for a slide whose `sign` shows that it is not in brightfield colours.
[[noreturn]] void refuse_fluorescence(std::string_view sign);

/// A channel as it looks over white, if it is multiplied by its alpha already.
constexpr std::uint8_t over_white(std::uint32_t premultiplied, std::uint32_t alpha) {
  return static_cast<std::uint8_t>(premultiplied + kWhite - alpha);
}

}  // namespace smalti::slide
