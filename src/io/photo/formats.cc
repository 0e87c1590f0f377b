#include "io/photo/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <string>
#include <utility>

#include "core/image_checks.h"
#include "io/extension.h"
#include "io/staging_names.h"
#include "smalti/error.h"

namespace smalti {
namespace {

using enum PhotoFormat;
using namespace std::string_view_literals;

constexpr std::pair<std::string_view, PhotoFormat> kExtensions[] = {
    {".jpg", kJpeg},  {".jpeg", kJpeg}, {".jpe", kJpeg},  {".jfif", kJpeg}, {".png", kPng},
    {".webp", kWebp}, {".tif", kTiff},  {".tiff", kTiff}, {".pfm", kPfm}};

constexpr std::pair<std::string_view, PhotoFormat> kSignatures[] = {
    {"\xFF\xD8\xFF", kJpeg}, {"\x89PNG\r\n\x1A\n", kPng}, {"II*\0"sv, kTiff},
    {"MM\0*"sv, kTiff},      {"II+\0"sv, kTiff},          {"MM\0+"sv, kTiff}};

/// What a format can hold.
struct Capacity {
  std::string_view name;
  std::array<bool, 3> types;  // By SampleType.
  bool alpha;
  int longest_side;
};

// By PhotoFormat. Ten million is libvips' own limit.
constexpr Capacity kCapacities[] = {{"JPEG", {true, false, false}, false, 65'500},
                                    {"PNG", {true, true, false}, true, kMaxPixels},
                                    {"WebP", {true, false, false}, true, 16'383},
                                    {"TIFF", {true, true, true}, true, 10'000'000},
                                    {"PFM", {false, false, true}, false, kMaxPixels}};

constexpr std::string_view kTypeNames[] = {"8-bit", "16-bit", "floating-point"};

}  // namespace

std::string_view photo::format_name(PhotoFormat format) {
  return kCapacities[static_cast<int>(format)].name;
}

void photo::refuse_damaged(PhotoFormat format) {
  throw InputError(
      fmt::format("the {} is cut short, damaged or of an unknown kind", format_name(format)));
}

std::optional<PhotoFormat> photo_format_by_name(const std::filesystem::path& path) {
  const std::string extension = lower_extension(path);
  for (const auto& [known, format] : kExtensions) {
    if (extension == known) return format;
  }
  return std::nullopt;
}

std::optional<PhotoFormat> photo_format_by_content(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  std::string start(12, '\1');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  for (const auto& [signature, format] : kSignatures) {
    if (start.starts_with(signature)) return format;
  }
  if (start.starts_with("RIFF") && start.ends_with("WEBP")) return kWebp;
  const bool pfm = start.starts_with("Pf") || start.starts_with("PF");
  if (pfm && std::isspace(static_cast<unsigned char>(start[2])) != 0) return kPfm;
  return std::nullopt;
}

void check_photo_output(const std::filesystem::path& path, const PhotoShape& shape) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("cannot write {}: {}", without_staging(path), cause));
  };
  const std::optional<PhotoFormat> format = photo_format_by_name(path);
  if (!format) return refuse("the extension must be .png, .jpg, .webp, .tif or .pfm");
  require_image_size(shape.width, shape.height, path.string());
  require_channels(shape.channels, 4, path.string());

  const Capacity& capacity = kCapacities[static_cast<int>(*format)];
  const auto type = static_cast<int>(shape.type);
  const std::string_view instead = shape.type == SampleType::kFloat ? ".tif" : ".png or .tif";
  if (!capacity.types[type]) {
    refuse(
        fmt::format("{} cannot hold {} samples; use {}", capacity.name, kTypeNames[type], instead));
  }
  if (shape.channels % 2 == 0 && !capacity.alpha) {
    refuse(fmt::format("{} cannot hold transparency; use {}", capacity.name, instead));
  }
  if (std::max(shape.width, shape.height) > capacity.longest_side) {
    refuse(fmt::format("{} cannot hold {} x {} pixels, only {} a side", capacity.name, shape.width,
                       shape.height, capacity.longest_side));
  }
}

}  // namespace smalti
