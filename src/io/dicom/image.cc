#include "io/dicom/image.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/dicom/vector.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"

namespace smalti::dicom {
namespace {

constexpr std::string_view kDirectoryClass = "1.2.840.10008.1.3.10";

/// Classic, enhanced and converted CT, MR and PET. These always have pixels.
bool is_scan_class(std::string_view uid) {
  constexpr std::string_view kStorage = "1.2.840.10008.5.1.4.1.1.";
  constexpr std::string_view kScans[] = {"2",   "2.1", "2.2", "4",    "4.1",
                                         "4.4", "128", "130", "128.1"};
  return uid.starts_with(kStorage) && std::ranges::count(kScans, uid.substr(kStorage.size())) > 0;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// For numbers that only name things, and that anonymisers overwrite with any text.
int label_number(const DataSet& set, Tag tag) {
  try {
    return static_cast<int>(std::clamp(set.number(tag).value_or(0), -1e9, 1e9));
  } catch (const InputError&) {
    return 0;
  }
}

/// Empty unless it is eight digits.
std::string date_of(const DataSet& set, Tag tag) {
  const std::string_view text = set.text(tag);
  if (text.size() != 8 || text.find_first_not_of("0123456789") != std::string_view::npos) return {};
  return fmt::format("{}-{}-{}", text.substr(0, 4), text.substr(4, 2), text.substr(6));
}

void describe_pixels(const DataSet& set, Image& image) {
  const double frames = set.number(kFrames).value_or(1);
  image.width = set.binary<std::uint16_t>(kColumns);
  image.height = set.binary<std::uint16_t>(kRows);
  if (std::min(image.width, image.height) < 1 ||
      std::max(image.width, image.height) > kMaxFileExtent || frames < 1 || frames > 1e9) {
    throw InputError(fmt::format("its size, {} x {} x {}, is not valid or past the limit of {}",
                                 image.width, image.height, frames, kMaxFileExtent));
  }
  image.frames = static_cast<int>(frames);
  image.bits = set.binary<std::uint16_t>(kBits);
  const bool is_float = image.pixels.tag == kFloatPixelData;
  image.bits_stored = is_float ? 32 : set.binary<std::uint16_t>(kBitsStored);
  image.high_bit = std::max<int>(set.binary<std::uint16_t>(kHighBit), image.bits_stored - 1);
  image.is_signed = set.binary<std::uint16_t>(kSigned) == 1;
  if ((image.bits != 8 && image.bits != 16 && image.bits != 32) || image.bits_stored < 1 ||
      image.high_bit >= image.bits) {
    image.unsupported = fmt::format("its pixels have {} bits in {}, which is not supported",
                                    image.bits_stored, image.bits);
  }
  if (set.bytes(kPadding).empty()) return;
  const auto stored = [&](Tag tag) -> int {
    return image.is_signed ? set.binary<std::int16_t>(tag) : set.binary<std::uint16_t>(tag);
  };
  const int value = stored(kPadding);
  const int limit = set.bytes(kPaddingLimit).empty() ? value : stored(kPaddingLimit);
  image.padding = {std::min(value, limit), std::max(value, limit)};
}

void check_length(const Image& image, const Reader& reader) {
  if (image.pixels.length == Element::kUndefinedLength) return;
  reader.require(image.pixels.offset, image.pixels.length);
  constexpr std::uint64_t kMostSurplus = 128;
  const std::uint64_t needed = image.frame_bytes() * image.frames;
  if (image.pixels.length < needed || image.pixels.length > needed + kMostSurplus) {
    throw InputError(fmt::format("it has {} bytes of pixels, but {} x {} x {} of {} bits take {}",
                                 image.pixels.length, image.width, image.height, image.frames,
                                 image.bits, needed));
  }
}

/// False if the set does not say where the slice lies.
bool place(const DataSet& set, Slice& slice) {
  const std::vector<double> position = set.numbers(kPosition);
  const std::vector<double> cosines = set.numbers(kOrientation);
  const std::vector<double> spacing = set.numbers(kPixelSpacing);
  if (position.size() != 3 || cosines.size() != 6 || spacing.size() != 2) return false;
  const Point across{cosines[0], cosines[1], cosines[2]};
  const Point down{cosines[3], cosines[4], cosines[5]};
  constexpr double kTolerance = 0.02;
  constexpr double kFurthest = 1e6;
  std::ranges::copy(position, slice.position.begin());
  if (!(std::abs(norm(across) - 1) < kTolerance && std::abs(norm(down) - 1) < kTolerance &&
        std::abs(dot(across, down)) < kTolerance && std::ranges::min(spacing) > 0 &&
        norm(slice.position) < kFurthest)) {
    return false;
  }
  slice.axes = {unit(across), unit(down)};
  // DICOM gives the distance between rows first.
  slice.spacing = {spacing[1], spacing[0]};
  return true;
}

std::array<std::string, kTraits> traits_of(const DataSet& set) {
  const auto named = [](std::string_view name, const std::string& value) {
    return value.empty() ? value : fmt::format("{}{} ", name, value);
  };
  std::string type = set.printable(set.text(kFrameType).empty() ? kImageType : kFrameType);
  std::ranges::replace(type, '\\', ' ');
  const auto effective = set.binary<double>(kEffectiveEchoTime);
  const auto index = set.binary<std::uint32_t>(kTemporalIndex);
  return {
      named("", type) + named("", set.printable(kComplexComponent)),
      named("echo ", set.printable(kEchoNumber)) +
          named("TE=", effective > 0 ? fmt::format("{:g}", effective) : set.printable(kEchoTime)),
      named("time ", index > 0 ? std::to_string(index) : set.printable(kTemporalPosition)),
      named("acquisition ", set.printable(kAcquisitionNumber))};
}

/// A file's attributes. Each frame's own come before the shared ones, and those before the rest.
struct Header {
  explicit Header(const Reader& reader)
      : top(reader.big_endian(), &reader.file_group()), shared(reader.big_endian(), &top) {}

  DataSet top;
  DataSet shared;
  std::map<std::size_t, DataSet> per_frame;
  bool has_lookup_table = false;
};

std::vector<Slice> slices_of(const Header& header, const std::shared_ptr<Image>& image) {
  if (image->frames > 1 && std::ssize(header.per_frame) != image->frames) return {};
  std::vector<Slice> slices;
  for (int frame = 0; frame < image->frames; ++frame) {
    const auto own = header.per_frame.find(frame);
    const DataSet& set = own == header.per_frame.end() ? header.shared : own->second;
    Slice& slice = slices.emplace_back(Slice{image, frame});
    if (!place(set, slice)) return {};
    slice.thickness = set.number(kThickness).value_or(0);
    slice.slope = set.number(kSlope).value_or(1);
    slice.intercept = set.number(kIntercept).value_or(0);
    slice.traits = traits_of(set);
    slice.localiser = contains(slice.traits[kTypeTrait], "LOCALIZER");
  }
  return slices;
}

std::vector<Slice> describe(const Header& header, const Reader& reader, Image known) {
  const DataSet& set = header.top;
  const auto image = std::make_shared<Image>(std::move(known));
  image->storage_class = set.text(kClass);
  image->uid = set.text(kInstance);
  image->series = set.printable(kSeries);
  image->modality = set.printable(kModality);
  image->description = set.printable(kSeriesDescription);
  image->study_date = date_of(set, kStudyDate);
  image->series_number = label_number(set, kSeriesNumber);
  image->instance_number = label_number(set, kInstanceNumber);
  if (set.binary<std::uint16_t>(kSamples) > 1 || set.text(kPhotometric) == "PALETTE COLOR") {
    image->no_scan = "it is in colour";
    return {{image}};
  }
  describe_pixels(set, *image);
  std::vector<Slice> slices = slices_of(header, image);
  if (slices.empty()) {
    image->no_scan = "it lacks a valid position, orientation or pixel spacing";
    return {{image}};
  }
  if (image->unsupported.empty()) check_length(*image, reader);
  if (contains(set.text(kImageType), "MOSAIC")) image->unsupported = "it is a mosaic of slices";
  if (header.has_lookup_table) image->unsupported = "its values need a modality look-up table";
  return slices;
}

}  // namespace

std::optional<std::vector<Slice>> read_slices(const std::filesystem::path& path) {
  const SourceFile file(path);
  if (!may_be_dicom(file)) return std::nullopt;
  std::optional<Reader> reader;
  try {
    reader.emplace(file);
  } catch (const InputError&) {
    if (has_magic(file)) throw;
    return std::nullopt;
  }
  Header header(*reader);
  const auto keep = [&](const Place& place, Tag tag, std::string_view value) {
    if (place.outermost == 0) header.top.set(tag, value);
    if (place.outermost == kSharedGroups) header.shared.set(tag, value);
    if (place.outermost == kPerFrameGroups) {
      header.per_frame.try_emplace(place.item, reader->big_endian(), &header.shared)
          .first->second.set(tag, value);
    }
    if (place.innermost == kModalityLut) header.has_lookup_table = true;
  };
  try {
    const std::optional<Element> pixels = reader->read_to_pixels(keep);
    if (!pixels) throw InputError("the file is cut short: it ends before its pixels");
    return describe(header, *reader, {.path = path, .pixels = *pixels});
  } catch (const InputError&) {
    // A report, a directory or a broken screenshot is no reason to refuse the scan beside it.
    const std::string_view media = header.top.text(kMediaClass);
    const std::string_view stated = header.top.text(kClass);
    if (is_scan_class(media) || is_scan_class(stated)) throw;
    // One class alone may be what damage has made of a scan's.
    if (!stated.empty() || media == kDirectoryClass) return std::vector<Slice>();
    if (has_magic(file)) throw;
    return std::nullopt;
  }
}

DataSet read_attributes(const std::filesystem::path& path) {
  const SourceFile file(path);
  Reader reader(file);
  DataSet set = reader.file_group();
  reader.read_to_pixels([&](const Place& place, Tag tag, std::string_view value) {
    if (place.outermost == 0) set.set(tag, value);
  });
  return set;
}

}  // namespace smalti::dicom
