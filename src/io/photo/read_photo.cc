#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "core/memory.h"
#include "io/photo/formats.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

PhotoFormat require_format(const fs::path& path) {
  if (const auto format = photo_format_by_content(path)) return *format;
  if (access(path.c_str(), R_OK) != 0) throw InputError(std::generic_category().message(errno));
  if (fs::is_directory(path)) throw InputError("it is a folder");
  if (!fs::is_regular_file(path)) throw InputError("it is not a regular file");
  if (fs::is_empty(path)) throw InputError("it is empty");
  throw InputError("it is not a JPEG, PNG, WebP, TIFF or PFM file");
}

/// Calls read(format), and puts the file's name in front of any refusal.
template <class Read>
auto reading(const fs::path& path, const Read& read) try {
  return read(require_format(path));
} catch (const InputError& error) {
  throw InputError(fmt::format("cannot read {}: {}", path.string(), error.what()));
}

StoredImage read_as(const fs::path& path, PhotoFormat format) {
  return format == PhotoFormat::kPfm ? StoredImage{photo::read_pfm(path)}
                                     : photo::decode(path, format);
}

template <class T>
Samples allocate_as(const PhotoShape& shape) {
  require_memory(1.0 * shape.width * shape.height * shape.channels * sizeof(T), "it");
  return Image<T>(shape.width, shape.height, shape.channels);
}

}  // namespace

Samples photo::allocate(const PhotoShape& shape) {
  if (shape.type == SampleType::kUint8) return allocate_as<std::uint8_t>(shape);
  if (shape.type == SampleType::kUint16) return allocate_as<std::uint16_t>(shape);
  return allocate_as<float>(shape);
}

PhotoShape read_photo_shape(const fs::path& path) {
  return reading(path, [&](PhotoFormat format) {
    return format == PhotoFormat::kPfm ? photo::read_pfm_shape(path)
                                       : photo::decode_shape(path, format);
  });
}

StoredImage read_samples(const fs::path& path) {
  return reading(path, [&](PhotoFormat format) { return read_as(path, format); });
}

Picture read_picture(const fs::path& path) {
  return reading(path, [&](PhotoFormat format) {
    StoredImage stored = read_as(path, format);
    auto* const picture = std::get_if<Picture>(&stored.samples);
    if (picture == nullptr) return to_picture(stored);
    photo::convert_to_srgb(picture->view(), stored.profile);
    return std::move(*picture);
  });
}

}  // namespace smalti
