#include "io/dicom/reader.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "core/memory.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

constexpr std::string_view kMagic = "DICM";
constexpr std::uint32_t kLongestShortValue = 1024;
constexpr std::size_t kBufferBytes = 8192;
constexpr int kDeepest = 64;

/// The sequences whose elements matter. Others are skipped, unless only their end marks them off.
bool is_known_sequence(Tag tag) {
  constexpr Tag kKnown[] = {kEchoGroup,          kMrFrameTypeGroup, kCtFrameTypeGroup,
                            kFrameContentGroup,  kPositionGroup,    kOrientationGroup,
                            kModalityLut,        kMeasuresGroup,    kRescaleGroup,
                            kSlidePositionGroup, kSharedGroups,     kPerFrameGroups};
  return std::ranges::count(kKnown, tag) > 0;
}

bool is_type(std::string_view letters) {
  return std::ranges::all_of(letters, [](char c) { return c >= 'A' && c <= 'Z'; });
}

[[noreturn]] void refuse() { throw InputError("the DICOM header is cut short or damaged"); }

std::span<std::uint8_t> as_bytes(std::string& text) {
  return {reinterpret_cast<std::uint8_t*>(text.data()), text.size()};
}

}  // namespace

bool has_magic(const SourceFile& file) {
  std::string magic(kMagic.size(), '\0');
  if (file.size() >= kPreamble + magic.size()) file.read(kPreamble, as_bytes(magic));
  return magic == kMagic;
}

bool may_be_dicom(const SourceFile& file) {
  if (has_magic(file)) return true;
  std::array<std::uint8_t, 4> tag{};
  if (file.size() > kPreamble) file.read(0, tag);
  return (tag[0] == 2 || tag[0] == 8) && tag[1] == 0 && tag[2] <= (kInstance & 0xff) && tag[3] == 0;
}

Reader::Reader(const SourceFile& file)
    : file_(file), offset_(has_magic(file) ? kPreamble + kMagic.size() : 0) {
  while (peek(2) == std::string_view("\2\0", 2)) {
    read_value(read_element(true), true, {}, 0,
               [&](const Place&, Tag tag, std::string_view value) { file_group_.set(tag, value); });
  }
  big_endian_ = file_group_.text(kTransferSyntax) == kBigEndianSyntax;
  if (file_group_.text(kTransferSyntax) == kDeflatedSyntax) inflate_the_rest();
}

void Reader::inflate_the_rest() {
  require_memory(static_cast<double>(file_.size()), "it");
  std::string packed(std::min<std::uint64_t>(file_.size() - offset_, UINT32_MAX), '\0');
  file_.read(offset_, as_bytes(packed));
  z_stream stream{.next_in = as_bytes(packed).data(), .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, inflateEnd);
  buffer_.clear();
  for (int status = Z_OK; status != Z_STREAM_END;) {
    constexpr std::size_t kPiece = 1 << 20;
    if (buffer_.size() >= kPiece) require_memory(3.0 * static_cast<double>(buffer_.size()), "it");
    buffer_.resize(buffer_.size() + kPiece);
    stream.next_out = as_bytes(buffer_).last(kPiece).data();
    stream.avail_out = kPiece;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) refuse();
    buffer_.resize(buffer_.size() - stream.avail_out);
  }
  inflated_ = true;
  buffer_offset_ = offset_ = 0;
}

void Reader::require(std::uint64_t offset, std::uint64_t count) const {
  if (offset > size() || count > size() - offset) throw InputError("the file is cut short");
}

void Reader::read(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
  if (!inflated_) return file_.read(offset, bytes);
  require(offset, bytes.size());
  std::memcpy(bytes.data(), buffer_.data() + offset, bytes.size());
}

std::string_view Reader::peek(std::size_t count) {
  if (offset_ + count > size()) refuse();
  if (offset_ + count > buffer_offset_ + buffer_.size()) {
    buffer_.resize(std::min<std::uint64_t>(kBufferBytes, size() - offset_));
    buffer_offset_ = offset_;
    file_.read(offset_, as_bytes(buffer_));
  }
  return std::string_view(buffer_).substr(offset_ - buffer_offset_, count);
}

std::string_view Reader::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  offset_ += count;
  return bytes;
}

std::uint32_t Reader::number(std::size_t size) {
  const std::string_view digits = take(size);
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<std::uint8_t>(digits[big_endian_ ? i : size - 1 - i]);
  }
  return value;
}

Element Reader::read_element(bool explicit_types) {
  Element element;
  element.tag = number(2) << 16;
  element.tag |= number(2);
  std::size_t length_size = 4;
  if (explicit_types && element.tag >> 16 != kItem >> 16) {
    element.type = take(2);
    if (!is_type(element.type)) refuse();
    if (has_long_length(element.type)) {
      take(2);
    } else {
      length_size = 2;
    }
  }
  element.length = number(length_size);
  element.offset = offset_;
  // Zeros, as an unfinished download leaves.
  if (element.tag == 0 && element.length == 0) refuse();
  return element;
}

void Reader::read_value(const Element& element, bool explicit_types, Place place, int depth,
                        const Visit& visit) {
  const bool delimited = element.length == Element::kUndefinedLength;
  if (!delimited && !is_known_sequence(element.tag == kItem ? place.innermost : element.tag)) {
    const bool is_private = (element.tag >> 16) % 2 == 1;
    if (element.length <= kLongestShortValue && !is_private &&
        (depth == 0 || is_known_sequence(place.innermost))) {
      visit(place, element.tag, peek(element.length));
    }
    offset_ += element.length;
    return;
  }
  if (depth > kDeepest) refuse();
  if (depth == 0) place.outermost = element.tag;
  // Vendors repeat standard sequences, with other values, inside their own.
  if (element.tag != kItem && (depth == 0 || is_known_sequence(place.innermost))) {
    place.innermost = element.tag;
  }
  // What lies in an element of unknown type gives no types.
  const bool inner_types = explicit_types && element.type != "UN";
  for (const std::uint64_t end = offset_ + element.length; delimited || offset_ < end;) {
    const Element inner = read_element(inner_types);
    if (delimited && (inner.tag == kEndOfItem || inner.tag == kEndOfSequence)) return;
    read_value(inner, inner_types, place, depth + 1, visit);
    if (depth == 0) ++place.item;
  }
}

std::optional<Element> Reader::read_to_pixels(const Visit& visit) {
  // Some files name no transfer syntax, and some the wrong one.
  const bool explicit_types = is_type(peek(6).substr(4));
  while (offset_ != size()) {
    Element element = read_element(explicit_types);
    if (element.tag == kPixelData || element.tag == kFloatPixelData) return element;
    read_value(element, explicit_types, {}, 0, visit);
  }
  return std::nullopt;
}

}  // namespace smalti::dicom
