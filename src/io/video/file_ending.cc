#include "io/video/file_ending.h"

#include <algorithm>
#include <cstdint>
#include <string>

namespace smalti::video {
namespace {

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

/// Each tag of an FLV is followed by its length, which is 11 more than the one in its header.
bool flv_ends(const ByteSource& file) {
  const std::uint64_t length = big_endian(file.peek_from_end(4, 4));
  return length >= 11 && big_endian(file.peek_from_end(length + 3, 3)) + 11 == length;
}

/// The last twelve bytes of a NUT file start with the length of its index.
bool nut_ends(const ByteSource& file) {
  constexpr std::uint64_t kIndexStart = 0x4E58DD672F23E64E;
  return big_endian(file.peek_from_end(big_endian(file.peek_from_end(12, 8)), 8)) == kIndexStart;
}

/// The last page of an Ogg stream is marked, and is shorter than 64 KiB.
bool ogg_ends(const ByteSource& file, std::int64_t size) {
  constexpr int kFlags = 5;
  constexpr int kLastPage = 4;
  const std::size_t count = std::min<std::int64_t>(size, 1 << 16);
  const std::string tail = file.peek_from_end(count, count);
  const std::size_t page = tail.rfind("OggS");
  return page != tail.npos && page + kFlags < tail.size() && (tail[page + kFlags] & kLastPage) != 0;
}

}  // namespace

bool ends_properly(std::string_view format, const ByteSource& file) {
  const std::int64_t size = file.size().value_or(0);
  if (format == "mpegts") return size % 188 == 0 || size % 192 == 0 || size % 204 == 0;
  if (file.io()->seekable == 0) return true;
  if (format == "flv") return flv_ends(file);
  if (format == "nut") return nut_ends(file);
  if (format == "ogg") return ogg_ends(file, size);
  return format != "gif" || file.peek_from_end(2, 2) == std::string_view("\0;", 2);
}

}  // namespace smalti::video
