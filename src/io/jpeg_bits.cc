#include "io/jpeg_bits.h"

#include <algorithm>

namespace smalti::jpeg {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr std::uint8_t kMark = 0xff;
constexpr std::uint8_t kEndOfImage = 0xd9;
constexpr std::size_t kReadAhead = 16;

/// Calls keep(piece) for the bytes up to and with each mark that is followed by stuffing, and then
/// for those before the first marker. Returns whether that ends the image.
template <class Keep>
bool for_each_piece(Bytes bytes, std::uint8_t most_stuffing, const Keep& keep) {
  while (bytes.size() > 1) {
    const auto* mark =
        static_cast<const std::uint8_t*>(std::memchr(bytes.data(), kMark, bytes.size() - 1));
    if (mark == nullptr) break;
    const bool stuffed = mark[1] <= most_stuffing;
    const std::size_t length = mark - bytes.data() + (stuffed ? 1 : 0);
    if (length > 0) keep(bytes.first(length));
    bytes = bytes.subspan(length);
    if (stuffed) continue;
    // Marks may be repeated before a marker, as padding.
    const auto marker =
        std::ranges::find_if(bytes, [](std::uint8_t byte) { return byte != kMark; });
    return marker != bytes.end() && *marker == kEndOfImage;
  }
  return false;
}

}  // namespace

// In both, each piece but the first starts with the stuffing.

Scan without_stuffed_bytes(Bytes bytes, std::size_t slack) {
  Scan scan;
  scan.bytes.reserve(bytes.size() + slack + kReadAhead);
  scan.ends_image = for_each_piece(bytes, 0, [&](Bytes piece) {
    scan.bytes.insert(scan.bytes.end(), piece.begin() + (scan.bytes.empty() ? 0 : 1), piece.end());
  });
  scan.bits = 8 * std::ssize(scan.bytes);
  scan.bytes.resize(scan.bytes.size() + slack + kReadAhead);
  return scan;
}

Scan without_stuffed_bits(Bytes bytes, std::size_t slack) {
  Scan scan{std::vector<std::uint8_t>(bytes.size() + slack + kReadAhead)};
  scan.ends_image = for_each_piece(bytes, 0x7f, [&](Bytes piece) {
    const std::ptrdiff_t start = std::max<std::ptrdiff_t>(scan.bits - 1, 0);
    const int factor = 256 >> start % 8;
    std::uint8_t* const out = &scan.bytes[start / 8];
    out[0] |= piece[0] * factor >> 8;
    for (std::size_t i = 1; i < piece.size(); ++i) {
      out[i] = static_cast<std::uint16_t>((piece[i - 1] << 8 | piece[i]) * factor) >> 8;
    }
    out[piece.size()] = static_cast<std::uint8_t>(piece.back() * factor);
    scan.bits = start + 8 * std::ssize(piece);
  });
  return scan;
}

}  // namespace smalti::jpeg
