#include "io/slide/dicom_header.h"

#include <fmt/format.h>

#include "io/dicom/reader.h"
#include "io/slide/formats.h"
#include "io/slide/tiff_description.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

using namespace dicom;

constexpr std::string_view kSlideClass = "1.2.840.10008.5.1.4.1.1.77.1.6";

Codec codec_of(std::string_view syntax) {
  if (syntax == kImplicitSyntax || syntax == kExplicitSyntax) return Codec::kNone;
  if (syntax == "1.2.840.10008.1.2.4.50") return Codec::kJpeg;
  if (syntax == "1.2.840.10008.1.2.4.90" || syntax == "1.2.840.10008.1.2.4.91") {
    return Codec::kJpeg2000;
  }
  throw InputError(fmt::format(
      "its transfer syntax is {}, and only JPEG, JPEG 2000 and uncompressed frames are read",
      syntax));
}

TileCoding coding_of(const DataSet& set, Codec codec) {
  if (set.binary<std::uint16_t>(kSamples) != 3) refuse_fluorescence("its frames are grey");
  if (set.binary<std::uint16_t>(kBits) != 8) throw InputError("its samples do not have 8 bits");
  const std::string_view colours = set.text(kPhotometric);
  TileCoding coding{codec, colours.starts_with("YBR_FULL")};
  if (coding.codec != Codec::kNone) return coding;
  if (colours != "RGB" && colours != "YBR_FULL") {
    throw InputError(
        fmt::format("its uncompressed frames are {}, which is not supported", colours));
  }
  if (set.binary<std::uint16_t>(kPlanar) == 1) coding.planes = 3;
  return coding;
}

std::optional<PixelSize> pixel_size_of(const DataSet& groups) {
  // In millimetres, between rows and then between columns.
  const std::string_view spacing = groups.text(kPixelSpacing);
  const std::optional<double> y = leading_number(spacing);
  const std::optional<double> x = leading_number(spacing.substr(spacing.find('\\') + 1));
  return x && y ? std::optional(PixelSize{*x * 1000, *y * 1000}) : std::nullopt;
}

/// `header` has the frames' positions already.
DicomHeader describe(const DataSet& set, Codec codec, DicomHeader header) {
  header.series = set.text(kSeries);
  header.coding = coding_of(set, codec);
  header.grid =
      checked_grid(set.binary<std::uint32_t>(kTotalColumns), set.binary<std::uint32_t>(kTotalRows),
                   set.binary<std::uint16_t>(kColumns), set.binary<std::uint16_t>(kRows));
  const double frames = leading_number(set.text(kFrames)).value_or(1);
  if (!(frames >= 1 && frames < 1e9)) throw InputError("its number of frames is not valid");
  header.frames = static_cast<std::int64_t>(frames);
  header.first_frame = set.binary<std::uint32_t>(kConcatenationOffset);

  const std::string_view organisation = set.text(kOrganisation);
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
  const auto keep = [&](const Place& place, Tag tag, std::string_view value) {
    if (place.outermost == 0) set.set(tag, value);
    if (place.outermost != kSharedGroups && place.outermost != kPerFrameGroups) return;
    groups.set(tag, value);
    if (tag == kRowPosition) {
      header.positions.push_back({groups.binary<std::int32_t>(kColumnPosition) - std::int64_t{1},
                                  groups.binary<std::int32_t>(kRowPosition) - std::int64_t{1}});
    }
  };
  const SourceFile file(path);
  Reader reader(file);
  const std::string_view kind = reader.file_group().text(kMediaClass);
  if (!kind.empty() && kind != kSlideClass) return std::nullopt;
  const std::optional<Element> pixels = reader.read_to_pixels(keep);
  if (!pixels) throw InputError("the file is cut short: it ends before its pixels");
  header.pixels_offset = pixels->offset;
  for (const std::string_view aside : {"LABEL", "OVERVIEW", "THUMBNAIL", "LOCALIZER"}) {
    if (set.text(kImageType).find(aside) != std::string_view::npos) return std::nullopt;
  }
  header.pixel_size = pixel_size_of(groups);
  return describe(set, codec_of(reader.file_group().printable(kTransferSyntax)), std::move(header));
}

}  // namespace smalti::slide
