// Photos and other images in files: JPEG, PNG, WebP, TIFF and PFM. A file's first bytes say how it
// is read, and its extension, in either case, how it is written. A file that cannot be read throws
// InputError, which names it and the cause; one past kMaxPixels does so before it is decoded.
//
// Every image is read upright: its EXIF orientation is applied, and none is written. A file with
// several pages or frames is refused. Any number of threads may call these functions at once, and
// inside a job they keep to the job's threads.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "smalti/image.h"

namespace smalti {

enum class PhotoFormat { kJpeg, kPng, kWebp, kTiff, kPfm };

/// The format that the extension stands for. Does not touch the file.
std::optional<PhotoFormat> photo_format_by_name(const std::filesystem::path& path);

/// The format that the first bytes show. Nothing for other content, or for what is not a regular
/// file that can be read.
std::optional<PhotoFormat> photo_format_by_content(const std::filesystem::path& path);

/// In the order of the alternatives of Samples.
enum class SampleType { kUint8, kUint16, kFloat };

/// Grey, grey and alpha, RGB, or RGB and alpha. Alpha is not multiplied in.
using Samples = std::variant<Image<std::uint8_t>, Image<std::uint16_t>, Image<float>>;

struct PhotoShape {
  int width = 0;
  int height = 0;
  int channels = 1;
  SampleType type = SampleType::kUint8;
};

/// The shape of what read_samples() gives. Reads the header only.
PhotoShape read_photo_shape(const std::filesystem::path& path);

struct StoredImage {
  Samples samples;
  /// The ICC profile that says what colours the samples are; empty for sRGB, or for no colours at
  /// all. Write it with the filtered samples, and they look as the original did.
  std::vector<std::uint8_t> profile;
};

/// The samples as they are stored, NaN and all. What Samples cannot hold is converted: a palette to
/// its colours, fewer than 8 bits to the range 0 to 255, CMYK and Lab to sRGB, and signed or
/// 32-bit integers to floats of the same value. A grey image may come as three equal channels.
StoredImage read_samples(const std::filesystem::path& path);

/// The image as it is displayed, with as many channels. Throws InputError for NaN or infinity.
Picture to_picture(const StoredImage& image);

/// to_picture(read_samples(path)), but with no copy of a photo that is 8-bit sRGB already.
Picture read_picture(const std::filesystem::path& path);

/// Throws InputError unless the extension's format holds such an image without dropping bits or
/// channels. PNG: 8 or 16 bits. TIFF: anything. PFM: floats, no alpha. JPEG: 8 bits, no alpha, up
/// to 65,500 pixels a side. WebP: 8 bits, up to 16,383 pixels a side.
void check_photo_output(const std::filesystem::path& path, const PhotoShape& shape);

/// Creates or replaces the file. JPEG is written at quality 95 with no chroma subsampling, and the
/// others without loss. PFM drops the profile. Throws as check_photo_output() does before it
/// touches the file, and Error if writing fails.
void write_photo(const std::filesystem::path& path, ImageView<const std::uint8_t> image,
                 std::span<const std::uint8_t> profile = {});
void write_photo(const std::filesystem::path& path, ImageView<const std::uint16_t> image,
                 std::span<const std::uint8_t> profile = {});
void write_photo(const std::filesystem::path& path, ImageView<const float> image,
                 std::span<const std::uint8_t> profile = {});

}  // namespace smalti
