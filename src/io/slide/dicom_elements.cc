#include "io/slide/dicom_elements.h"

#include <string_view>

#include "smalti/error.h"

namespace smalti::slide {
namespace {

constexpr std::size_t kPreambleAndMagic = 132;
constexpr std::uint32_t kUndefinedLength = 0xffff'ffff;
constexpr std::uint32_t kLongestShortValue = 256;
constexpr int kDeepest = 64;

constexpr DicomTag kPixelData = 0x7fe0'0010;
constexpr DicomTag kItem = 0xfffe'e000;
constexpr DicomTag kEndOfItem = 0xfffe'e00d;
constexpr DicomTag kEndOfSequence = 0xfffe'e0dd;

/// The sequences that matter to a slide, for files that do not give types: the shared and the
/// per-frame groups, and in them the pixel measures and the plane position.
bool is_known_sequence(DicomTag tag) {
  return tag == 0x5200'9229 || tag == 0x5200'9230 || tag == 0x0028'9110 || tag == 0x0048'021a;
}

[[noreturn]] void refuse() { throw InputError("the DICOM header is cut short or damaged"); }

}  // namespace

DicomElements::DicomElements(const std::filesystem::path& path) : stream_(path, std::ios::binary) {
  bytes(kPreambleAndMagic);
}

std::string DicomElements::bytes(std::size_t count) {
  std::string value(count, '\0');
  if (!stream_.read(value.data(), static_cast<std::streamsize>(count))) refuse();
  offset_ += count;
  return value;
}

std::uint32_t DicomElements::number(std::size_t size) {
  const std::string digits = bytes(size);
  std::uint32_t value = 0;
  while (size-- > 0) value = value << 8 | static_cast<std::uint8_t>(digits[size]);
  return value;
}

DicomElements::Head DicomElements::read_head(bool explicit_types) {
  Head head;
  head.tag = number(2) << 16;
  head.tag |= number(2);
  std::size_t length_size = 4;
  if (explicit_types && head.tag >> 16 != kItem >> 16) {
    constexpr std::string_view kLongTypes = "OB OD OF OL OV OW SQ SV UC UN UR UT UV";
    head.type = bytes(2);
    if (kLongTypes.find(head.type) == std::string_view::npos) {
      length_size = 2;
    } else {
      bytes(2);
    }
  }
  head.length = number(length_size);
  return head;
}

void DicomElements::read_value(const Head& head, bool explicit_types, DicomTag within, int depth,
                               const Visit& visit) {
  const bool delimited = head.length == kUndefinedLength;
  if (!delimited && !is_known_sequence(head.tag) &&
      !(head.tag == kItem && is_known_sequence(within))) {
    if (head.length <= kLongestShortValue) return visit(within, head.tag, bytes(head.length));
    stream_.seekg(head.length, std::ios::cur);
    offset_ += head.length;
    return;
  }
  if (depth > kDeepest) refuse();
  // What lies in an element of unknown type gives no types.
  const bool inner_types = explicit_types && head.type != "UN";
  for (const std::uint64_t end = offset_ + head.length; delimited || offset_ < end;) {
    const Head inner = read_head(inner_types);
    if (delimited && (inner.tag == kEndOfItem || inner.tag == kEndOfSequence)) return;
    read_value(inner, inner_types, within != 0 ? within : head.tag, depth + 1, visit);
  }
}

void DicomElements::read_file_group(const Visit& visit) {
  while (stream_.peek() == 2) read_value(read_head(true), true, 0, 0, visit);
}

std::uint64_t DicomElements::read_to_pixels(bool explicit_types, const Visit& visit) {
  for (;;) {
    const Head head = read_head(explicit_types);
    if (head.tag == kPixelData) return offset_;
    read_value(head, explicit_types, 0, 0, visit);
  }
}

}  // namespace smalti::slide
