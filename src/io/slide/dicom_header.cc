#include "io/slide/dicom_header.h"

#include <fmt/format.h>

#include <cstring>
#include <map>

#include "io/slide/dicom_elements.h"
#include "io/slide/formats.h"
#include "io/slide/tiff_description.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

using Tag = DicomTag;
using DataSet = std::map<Tag, std::string>;

constexpr Tag kMediaClass = 0x0002'0002;
constexpr Tag kTransferSyntax = 0x0002'0010;
constexpr Tag kImageType = 0x0008'0008;
constexpr Tag kSeries = 0x0020'000e;
constexpr Tag kConcatenationOffset = 0x0020'9228;
constexpr Tag kOrganisation = 0x0020'9311;
constexpr Tag kSamples = 0x0028'0002;
constexpr Tag kPhotometric = 0x0028'0004;
constexpr Tag kPlanar = 0x0028'0006;
constexpr Tag kFrames = 0x0028'0008;
constexpr Tag kRows = 0x0028'0010;
constexpr Tag kColumns = 0x0028'0011;
constexpr Tag kPixelSpacing = 0x0028'0030;
constexpr Tag kBits = 0x0028'0100;
constexpr Tag kTotalColumns = 0x0048'0006;
constexpr Tag kTotalRows = 0x0048'0007;
constexpr Tag kColumnPosition = 0x0048'021e;
constexpr Tag kRowPosition = 0x0048'021f;
constexpr Tag kSharedGroups = 0x5200'9229;
constexpr Tag kPerFrameGroups = 0x5200'9230;

constexpr std::string_view kImplicitSyntax = "1.2.840.10008.1.2";
constexpr std::string_view kSlideClass = "1.2.840.10008.5.1.4.1.1.77.1.6";

std::string_view bytes_of(const DataSet& set, Tag tag) {
  const auto found = set.find(tag);
  return found == set.end() ? std::string_view() : found->second;
}

std::string_view text_of(const DataSet& set, Tag tag) {
  const std::string_view text = bytes_of(set, tag);
  return text.substr(0, text.find_last_not_of(std::string_view(" \0", 2)) + 1);
}

/// 0 if it is missing.
template <class T>
T binary_of(const DataSet& set, Tag tag) {
  const std::string_view bytes = bytes_of(set, tag);
  T value = 0;
  if (bytes.size() >= sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

Codec codec_of(std::string_view syntax) {
  if (syntax == kImplicitSyntax || syntax == "1.2.840.10008.1.2.1") return Codec::kNone;
  if (syntax == "1.2.840.10008.1.2.4.50") return Codec::kJpeg;
  if (syntax == "1.2.840.10008.1.2.4.90" || syntax == "1.2.840.10008.1.2.4.91") {
    return Codec::kJpeg2000;
  }
  throw InputError(fmt::format(
      "its transfer syntax is {}, and only JPEG, JPEG 2000 and uncompressed frames are read",
      syntax));
}

TileCoding coding_of(const DataSet& set, Codec codec) {
  if (binary_of<std::uint16_t>(set, kSamples) != 3) refuse_fluorescence("its frames are grey");
  if (binary_of<std::uint16_t>(set, kBits) != 8) throw InputError("its samples do not have 8 bits");
  const std::string_view colours = text_of(set, kPhotometric);
  TileCoding coding{codec, colours.starts_with("YBR_FULL")};
  if (coding.codec != Codec::kNone) return coding;
  if (colours != "RGB" && colours != "YBR_FULL") {
    throw InputError(
        fmt::format("its uncompressed frames are {}, which is not supported", colours));
  }
  if (binary_of<std::uint16_t>(set, kPlanar) == 1) coding.planes = 3;
  return coding;
}

std::optional<PixelSize> pixel_size_of(const DataSet& groups) {
  // In millimetres, between rows and then between columns.
  const std::string_view spacing = text_of(groups, kPixelSpacing);
  const std::optional<double> y = leading_number(spacing);
  const std::optional<double> x = leading_number(spacing.substr(spacing.find('\\') + 1));
  return x && y ? std::optional(PixelSize{*x * 1000, *y * 1000}) : std::nullopt;
}

/// `header` has the frames' positions already.
DicomHeader describe(const DataSet& set, Codec codec, DicomHeader header) {
  header.series = text_of(set, kSeries);
  header.coding = coding_of(set, codec);
  header.grid = checked_grid(
      binary_of<std::uint32_t>(set, kTotalColumns), binary_of<std::uint32_t>(set, kTotalRows),
      binary_of<std::uint16_t>(set, kColumns), binary_of<std::uint16_t>(set, kRows));
  const double frames = leading_number(text_of(set, kFrames)).value_or(1);
  if (!(frames >= 1 && frames < 1e9)) throw InputError("its number of frames is not valid");
  header.frames = static_cast<std::int64_t>(frames);
  header.first_frame = binary_of<std::uint32_t>(set, kConcatenationOffset);

  const std::string_view organisation = text_of(set, kOrganisation);
  if (organisation == "TILED_FULL") {
    header.positions.clear();
  } else if (std::ssize(header.positions) != header.frames &&
             (organisation == "TILED_SPARSE" || !header.positions.empty())) {
    throw InputError("it does not say where each of its frames lies");
  }
  return header;
}

}  // namespace

std::optional<DicomHeader> read_dicom_header(const std::filesystem::path& path) {
  DicomHeader header{.path = path};
  DataSet set;
  DataSet groups;
  const auto keep = [&](Tag within, Tag tag, const std::string& value) {
    if (within == 0) set[tag] = value;
    if (within != kSharedGroups && within != kPerFrameGroups) return;
    groups[tag] = value;
    if (tag == kRowPosition) {
      header.positions.push_back(
          {binary_of<std::int32_t>(groups, kColumnPosition) - std::int64_t{1},
           binary_of<std::int32_t>(groups, kRowPosition) - std::int64_t{1}});
    }
  };
  DicomElements elements(path);
  elements.read_file_group(keep);
  const std::string_view kind = text_of(set, kMediaClass);
  if (!kind.empty() && kind != kSlideClass) return std::nullopt;
  const std::string syntax(text_of(set, kTransferSyntax));
  if (syntax.empty()) throw InputError("its DICOM header names no transfer syntax");
  header.pixels_offset = elements.read_to_pixels(syntax != kImplicitSyntax, keep);
  for (const std::string_view aside : {"LABEL", "OVERVIEW", "THUMBNAIL", "LOCALIZER"}) {
    if (text_of(set, kImageType).find(aside) != std::string_view::npos) return std::nullopt;
  }
  header.pixel_size = pixel_size_of(groups);
  return describe(set, codec_of(syntax), std::move(header));
}

}  // namespace smalti::slide
