// The parts behind photo_file.h. What they throw gives the cause alone, without the file's name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "smalti/photo_file.h"

namespace smalti::photo {

/// Such as "JPEG".
std::string_view format_name(PhotoFormat format);

/// Throws InputError.
[[noreturn]] void refuse_damaged(PhotoFormat format);

/// Throws InputError if the image is too large, for Smalti or for the machine.
Samples allocate(const PhotoShape& shape);

/// Any format but PFM.
PhotoShape decode_shape(const std::filesystem::path& path, PhotoFormat format);
StoredImage decode(const std::filesystem::path& path, PhotoFormat format);

PhotoShape read_pfm_shape(const std::filesystem::path& path);
Samples read_pfm(const std::filesystem::path& path);
void write_pfm(const std::filesystem::path& path, ImageView<const float> image);

/// T is std::uint8_t, std::uint16_t or float.
template <class T>
void write_tiff(const std::filesystem::path& path, ImageView<const T> image,
                std::span<const std::uint8_t> profile);

/// Converts a picture from the colours of this profile to sRGB, in place.
void convert_to_srgb(ImageView<std::uint8_t> picture, std::span<const std::uint8_t> profile);

}  // namespace smalti::photo
