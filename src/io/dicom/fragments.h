// Compressed frames, which DICOM stores as a row of items, one or more for each.
#pragma once

#include <cstdint>
#include <vector>

#include "io/source_file.h"

namespace smalti::dicom {

/// A frame's items in the file, with their headers. An empty frame has no size.
struct Fragments {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Finds the frames of the Pixel Data whose value starts at `offset`. Throws InputError, with the
/// cause alone, unless there are `count`.
std::vector<Fragments> find_frames(const SourceFile& file, std::uint64_t offset,
                                   std::int64_t count);

/// Leaves the contents of a frame's items.
void strip_item_headers(std::vector<std::uint8_t>& bytes);

constexpr std::uint32_t little_endian_32(const std::uint8_t* bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | static_cast<std::uint32_t>(bytes[3]) << 24;
}

}  // namespace smalti::dicom
