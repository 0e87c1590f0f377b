#include "io/dicom/ct_file.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <numbers>
#include <random>

#include "io/dicom/vector.h"

namespace smalti::dicom {
namespace {

constexpr std::string_view kCtClass = "1.2.840.10008.5.1.4.1.1.2";

template <class T>
std::string little_endian(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string element_head(Tag tag, std::string_view type, std::size_t length) {
  return little_endian(std::rotl(tag, 16)).append(type) +
         (has_long_length(type) ? std::string(2, '\0') + little_endian<std::uint32_t>(length)
                                : little_endian<std::uint16_t>(length));
}

void put(std::map<Tag, std::string>& elements, Tag tag, std::string_view type,
         std::string_view value) {
  const std::size_t pad = value.size() % 2;
  elements[tag] = element_head(tag, type, value.size() + pad)
                      .append(value)
                      .append(pad, type == "UI" ? '\0' : ' ');
}

std::string joined(const std::map<Tag, std::string>& elements) {
  std::string bytes;
  for (const auto& element : elements) bytes += element.second;
  return bytes;
}

/// Each within the 16 characters that are allowed.
std::string decimals(std::initializer_list<double> values) {
  std::string text;
  // Adding 0 drops the sign of -0.
  for (const double value : values) text += fmt::format("\\{:.9g}", value + 0.0);
  return text.substr(1);
}

/// A random UUID as a UID (PS3.5, B.2), which tells nothing of the machine or the time.
std::string new_uid() {
  std::random_device random;
  const auto half = [&] { return std::uint64_t{random()} << 32 | random(); };
  const __uint128_t high = (half() & ~0xf000ULL) | 0x4000;
  return fmt::format("2.25.{}", high << 64 | half() >> 2 | 1ULL << 63);
}

// Anonymisers leave words where the standard wants a date, a time or a code. These become empty.

std::string valid_date(std::string_view text) {
  std::string date(text);
  std::erase(date, '.');
  const bool valid = date.size() == 8 && date.find_first_not_of("0123456789") == std::string::npos;
  return valid && (date[0] == '1' || date[0] == '2') ? date : "";
}

std::string valid_time(std::string_view text) {
  std::string time(text);
  std::erase(time, ':');
  return time.find_first_not_of("0123456789.") == std::string::npos ? time : "";
}

std::string_view one_of(std::string_view text, std::initializer_list<std::string_view> codes) {
  return std::ranges::count(codes, text) > 0 ? text : "";
}

DataSet anonymous(std::string_view date, std::string_view time) {
  DataSet set;
  set.set(kStudyDate, date);
  set.set(kStudyTime, time);
  set.set(kStudyId, "1");
  set.set(kPatientName, "Anonymous^Anonymous");
  set.set(kPatientId, fmt::format("SMALTI{:010}", std::random_device()()));
  return set;
}

}  // namespace

Grid with_square_slices(const Grid& grid) {
  const Point across = unit(column(grid, 0));
  const Point slant = times(across, dot(across, column(grid, 1)));
  Grid square = grid;
  set_column(square, 1, minus(column(grid, 1), slant));
  set_column(square, 3, minus(column(grid, 3), times(slant, (1 - grid.size[1]) / 2.0)));
  return square;
}

CtFiles::CtFiles(const Volume& volume, bool in_hounsfield_units,
                 const std::optional<DataSet>& source)
    : volume_(volume) {
  const std::tm now = fmt::localtime(std::time(nullptr));
  const std::string date = fmt::format("{:%Y%m%d}", now);
  const std::string time = fmt::format("{:%H%M%S}", now);
  for (const Tag tag : {kSeriesDate, kContentDate}) put(common_, tag, "DA", date);
  for (const Tag tag : {kSeriesTime, kContentTime}) put(common_, tag, "TM", time);
  put(common_, kImageType, "CS", "DERIVED\\SECONDARY\\AXIAL\\SYNTHETIC");
  put(common_, kClass, "UI", kCtClass);
  put(common_, kModality, "CS", "CT");
  put(common_, kManufacturer, "LO", "Smalti");
  put(common_, kSoftwareVersion, "LO", SMALTI_VERSION);
  put(common_, kSeries, "UI", new_uid());
  put(common_, kSeriesNumber, "IS", "9001");
  put(common_, kSeriesDescription, "LO", "Synthetic CT (Smalti), not for diagnosis");
  put(common_, kDerivation, "ST", "Synthetic: made from another scan and an atlas, with no X-rays");
  put(common_, kComments, "LT", "Synthetic CT. For research, not diagnosis.");
  put(common_, kKvp, "DS", "");
  put(common_, kAcquisitionNumber, "IS", "");
  put(common_, kLaterality, "CS", "");
  identify(source ? *source : anonymous(date, time));
  describe_values(in_hounsfield_units);
  describe_grid();
}

void CtFiles::identify(const DataSet& source) {
  // Texts are copied as bytes, with the name of their character set.
  constexpr std::pair<Tag, std::string_view> kRequired[] = {
      {kAccession, "SH"}, {kReferringPhysician, "PN"}, {kPatientName, "PN"}, {kPatientId, "LO"},
      {kStudyId, "SH"},   {kPositionReference, "LO"}};
  for (const auto& [tag, type] : kRequired) put(common_, tag, type, source.text(tag));
  constexpr std::pair<Tag, std::string_view> kOptional[] = {
      {kCharacterSet, "CS"}, {kStudyDescription, "LO"}, {kPatientIdIssuer, "LO"}};
  for (const auto& [tag, type] : kOptional) {
    if (!source.text(tag).empty()) put(common_, tag, type, source.text(tag));
  }
  for (const Tag tag : {kStudy, kFrameOfReference}) {
    put(common_, tag, "UI", source.text(tag).empty() ? new_uid() : std::string(source.text(tag)));
  }
  for (const Tag tag : {kStudyDate, kBirthDate})
    put(common_, tag, "DA", valid_date(source.text(tag)));
  put(common_, kStudyTime, "TM", valid_time(source.text(kStudyTime)));
  put(common_, kSex, "CS", one_of(source.text(kSex), {"F", "M", "O"}));
  put(common_, kPatientPosition, "CS",
      one_of(source.text(kPatientPosition),
             {"HFS", "HFP", "HFDL", "HFDR", "FFS", "FFP", "FFDL", "FFDR"}));
}

void CtFiles::describe_values(bool in_hounsfield_units) {
  const auto [least, most] = std::ranges::minmax(volume_.voxels);
  const double steps = std::max(-least, most) / static_cast<double>(INT16_MAX);
  // Programs expect whole HU. Other values keep as many decimal places as 16 bits hold.
  if (steps > (in_hounsfield_units ? 1 : 0)) slope_ = std::pow(10.0, std::ceil(std::log10(steps)));
  put(common_, kSamples, "US", little_endian<std::uint16_t>(1));
  put(common_, kPhotometric, "CS", "MONOCHROME2");
  put(common_, kBits, "US", little_endian<std::uint16_t>(16));
  put(common_, kBitsStored, "US", little_endian<std::uint16_t>(16));
  put(common_, kHighBit, "US", little_endian<std::uint16_t>(15));
  put(common_, kSigned, "US", little_endian<std::uint16_t>(1));
  put(common_, kIntercept, "DS", "0");
  put(common_, kSlope, "DS", decimals({slope_}));
  put(common_, kRescaleType, "LO", in_hounsfield_units ? "HU" : "US");
  if (!in_hounsfield_units) return;
  put(common_, kWindowCentre, "DS", "300");
  put(common_, kWindowWidth, "DS", "2000");
}

void CtFiles::describe_grid() {
  const Grid& grid = volume_.grid;
  const Point across = unit(column(grid, 0));
  const Point down = unit(column(grid, 1));
  const Point normal = cross(across, down);
  const Point spacing = grid.spacing();
  put(common_, kRows, "US", little_endian<std::uint16_t>(grid.size[1]));
  put(common_, kColumns, "US", little_endian<std::uint16_t>(grid.size[0]));
  put(common_, kPixelSpacing, "DS", decimals({spacing[1], spacing[0]}));
  put(common_, kThickness, "DS", decimals({std::abs(dot(column(grid, 2), normal))}));
  put(common_, kOrientation, "DS",
      decimals({across[0], across[1], across[2], down[0], down[1], down[2]}));
  // Some programs look for a shear only if this is there.
  const double tilt = std::atan(-dot(column(grid, 2), down) / dot(column(grid, 2), normal)) * 180 /
                      std::numbers::pi;
  if (std::abs(tilt) > 0.01) put(common_, kGantryTilt, "DS", decimals({tilt}));
}

std::string CtFiles::encode(int z) const {
  const std::string uid = new_uid();
  Elements own;
  put(own, kFileVersion, "OB", std::string_view("\0\1", 2));
  put(own, kMediaClass, "UI", kCtClass);
  put(own, kMediaInstance, "UI", uid);
  put(own, kTransferSyntax, "UI", kExplicitSyntax);
  put(own, kImplementation, "UI", kOwnImplementation);
  put(own, kFileGroupLength, "UL", little_endian<std::uint32_t>(joined(own).size()));

  own.insert(common_.begin(), common_.end());
  const Point position = flipped(volume_.grid.to_world({0, 0, 1.0 * z}));
  put(own, kInstance, "UI", uid);
  put(own, kInstanceNumber, "IS", std::to_string(z + 1));
  put(own, kPosition, "DS", decimals({position[0], position[1], position[2]}));

  std::vector<std::int16_t> pixels(volume_.voxels.size() / volume_.grid.size[2]);
  std::transform(&volume_(0, 0, z), &volume_(0, 0, z) + pixels.size(), pixels.begin(),
                 [&](float value) { return static_cast<std::int16_t>(std::rint(value / slope_)); });
  const std::size_t length = pixels.size() * sizeof(std::int16_t);
  return (std::string(kPreamble, '\0') + "DICM" + joined(own) +
          element_head(kPixelData, "OW", length))
      .append(reinterpret_cast<const char*>(pixels.data()), length);
}

}  // namespace smalti::dicom
