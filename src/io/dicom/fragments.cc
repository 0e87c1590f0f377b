#include "io/dicom/fragments.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "io/dicom/tags.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

/// The bytes before the contents of an item: its tag, then its length.
constexpr std::size_t kItemHeader = 8;

}  // namespace

// The first item is a table of offsets, which is of no use, since writers may leave it empty.
std::vector<Fragments> find_frames(const SourceFile& file, std::uint64_t offset,
                                   std::int64_t count) {
  std::vector<Fragments> items;
  std::vector<Fragments> frames;
  for (std::uint64_t at = offset;;) {
    std::array<std::uint8_t, kItemHeader + 3> head{};
    file.require(at, kItemHeader);
    file.read(at, std::span(head).first(std::min<std::uint64_t>(head.size(), file.size() - at)));
    const Tag tag = std::rotl(little_endian_32(head.data()), 16);
    if (tag == kEndOfSequence) break;
    if (tag != kItem) {
      throw InputError(fmt::format("its pixel data is damaged after frame {}", frames.size()));
    }
    const std::uint64_t length = little_endian_32(&head[4]);
    const Fragments item{at, kItemHeader + length};
    if (at != offset) {
      items.push_back(length > 0 ? item : Fragments{});
      // A JPEG and a JPEG 2000 codestream each start with two markers.
      const bool starts =
          head[8] == 0xff && (head[9] == 0xd8 || head[9] == 0x4f) && head[10] == 0xff;
      if (frames.empty() || (starts && count > 1)) {
        frames.push_back(item);
      } else {
        frames.back().size += item.size;
      }
    }
    at += item.size;
  }
  if (std::ssize(items) == count) return items;
  if (std::ssize(frames) == count) return frames;
  throw InputError(fmt::format("it has {} of its {} frames", frames.size(), count));
}

void strip_item_headers(std::vector<std::uint8_t>& bytes) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at + kItemHeader <= bytes.size();) {
    const std::size_t stated = little_endian_32(&bytes[at + 4]);
    at += kItemHeader;
    const std::size_t length = std::min(stated, bytes.size() - at);
    std::memmove(bytes.data() + kept, bytes.data() + at, length);
    kept += length;
    at += length;
  }
  bytes.resize(kept);
}

}  // namespace smalti::dicom
