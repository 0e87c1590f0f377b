#include "io/record/record_room.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>

namespace smalti::record {
namespace {

using namespace std::string_view_literals;
using Place = std::optional<std::size_t>;

std::string little(std::size_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
  return text;
}

std::string big(std::size_t value, int bytes) {
  std::string text = little(value, bytes);
  std::ranges::reverse(text);
  return text;
}

std::size_t byte_at(const std::string& file, std::size_t at) {
  return static_cast<unsigned char>(file.at(at));
}

std::size_t little_at(const std::string& file, std::size_t at, int bytes) {
  std::size_t value = 0;
  for (int i = 0; i < bytes; ++i) value |= byte_at(file, at + i) << (8 * i);
  return value;
}

std::size_t splice(std::string& file, std::size_t at, const std::string& before,
                   std::string_view text, const std::string& after = "") {
  file.insert(at, before + std::string(text) + after);
  return at + before.size();
}

constexpr std::string_view kPngChunk = "tEXtsmalti\0"sv;

/// A text chunk before the last one.
Place into_png(std::string& file, std::string_view text) {
  constexpr std::string_view kEnd = "\0\0\0\0IEND\xae\x42\x60\x82"sv;
  if (!file.ends_with(kEnd)) return std::nullopt;
  return splice(file, file.size() - kEnd.size(),
                big(kPngChunk.size() - 4 + text.size(), 4) + std::string(kPngChunk), text,
                big(0, 4));
}

void seal_png(std::string& file, std::size_t at, std::size_t size) {
  const auto* chunk = reinterpret_cast<const Bytef*>(&file[at - kPngChunk.size()]);
  file.replace(at + size, 4, big(crc32_z(0, chunk, kPngChunk.size() + size), 4));
}

/// A comment after the application segments, which readers want first.
Place into_jpeg(std::string& file, std::string_view text) {
  if (!file.starts_with("\xff\xd8\xff") || text.size() + 2 > 0xffff) return std::nullopt;
  std::size_t at = 2;
  while (byte_at(file, at + 1) >> 4 == 0xe) {
    at += 2 + 256 * byte_at(file, at + 2) + byte_at(file, at + 3);
  }
  return splice(file, at, "\xff\xfe" + big(text.size() + 2, 2), text);
}

/// The ImageDescription, in a copy of the first directory at the file's end.
Place into_tiff(std::string& file, std::string_view text) {
  constexpr std::size_t kDescription = 270;
  constexpr std::size_t kAscii = 2;
  constexpr std::size_t kEntry = 12;
  if (!file.starts_with("II*\0"sv)) return std::nullopt;
  const std::size_t first = little_at(file, 4, 4);
  const std::size_t count = little_at(file, first, 2);
  std::string entries = file.substr(first + 2, kEntry * count + 4);
  std::size_t place = 0;
  for (; place < kEntry * count && little_at(entries, place, 2) <= kDescription; place += kEntry) {
    if (little_at(entries, place, 2) == kDescription) return std::nullopt;
  }
  const std::size_t at = splice(file, file.size(), std::string(file.size() % 2, '\0'), text,
                                std::string(2 - text.size() % 2, '\0'));
  entries.insert(place, little(kDescription, 2) + little(kAscii, 2) + little(text.size() + 1, 4) +
                            little(at, 4));
  file.replace(4, 4, little(file.size(), 4));
  file += little(count + 1, 2) + entries;
  return at;
}

/// A header extension of the kind "comment".
Place into_nifti(std::string& file, std::string_view text) {
  constexpr std::size_t kVoxelOffset = 108;
  constexpr std::size_t kHeader = 348;
  constexpr std::size_t kComment = 6;
  if (little_at(file, 0, 4) != kHeader || byte_at(file, kHeader) != 0) return std::nullopt;
  const std::size_t size = (8 + text.size() + 15) / 16 * 16;
  const auto voxels = static_cast<float>(kHeader + 4 + size);
  file.replace(kVoxelOffset, 4, little(std::bit_cast<std::uint32_t>(voxels), 4));
  file[kHeader] = 1;
  return splice(file, kHeader + 4, little(size, 4) + little(kComment, 4), text,
                std::string(size - 8 - text.size(), '\0'));
}

/// A key and its value, as the header's last line.
Place into_nrrd(std::string& file, std::string_view text) {
  const std::size_t end = file.find("\n\n");
  if (end == std::string::npos) return std::nullopt;
  return splice(file, end + 1, "smalti:=", text);
}

/// A private element of unlimited text after the pixels, in explicit little-endian form.
Place into_dicom(std::string& file, std::string_view text) {
  const std::string group = little(0x7fe1, 2);
  const std::string creator = group + little(0x0010, 2) + "LO" + little(6, 2) + "SMALTI";
  const std::string padding(text.size() % 2, ' ');
  const std::string element =
      group + little(0x1000, 2) + "UT" + little(0, 2) + little(text.size() + padding.size(), 4);
  return splice(file, file.size(), creator + element, text, padding);
}

constexpr Room kRooms[] = {
    {".png", into_png, seal_png},
    {".jpg", into_jpeg},
    {".jpeg", into_jpeg},
    {".tif", into_tiff},
    {".tiff", into_tiff},
    {".nii", into_nifti},
    {".nii.gz", into_nifti, nullptr, true},
    {".nrrd", into_nrrd},
    {".dcm", into_dicom},
};

}  // namespace

const Room* room_in(const std::filesystem::path& file) {
  std::string name = file.filename();
  for (char& c : name) c = std::tolower(static_cast<unsigned char>(c));
  const Room* room =
      std::ranges::find_if(kRooms, [&](const Room& one) { return name.ends_with(one.ending); });
  return room != std::end(kRooms) ? room : nullptr;
}

}  // namespace smalti::record
