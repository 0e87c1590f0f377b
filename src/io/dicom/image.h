// What one file of a scan says before its pixels.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/dicom/reader.h"
#include "smalti/volume.h"

namespace smalti::dicom {

struct Image {
  std::filesystem::path path;
  std::string storage_class;
  std::string uid;
  std::string series;
  std::string modality;
  std::string description;
  /// As 2024-03-01, or empty.
  std::string study_date;
  int series_number = 0;
  int instance_number = 0;

  int width = 0;
  int height = 0;
  int frames = 1;
  int bits = 0;
  int bits_stored = 0;
  int high_bit = 0;
  bool is_signed = false;
  /// The least and the greatest stored value that mean "outside the field of view".
  std::optional<std::array<int, 2>> padding;
  Element pixels;

  /// Why it is no slice of a scan, as a screenshot is not; else empty.
  std::string no_scan;
  /// Why a scan cannot be read; else empty.
  std::string unsupported;

  std::uint64_t frame_bytes() const { return std::uint64_t{1} * width * height * (bits / 8); }
};

/// What tells apart images that share a position, in the order in which it is tried.
enum Trait { kTypeTrait, kEchoTrait, kTimeTrait, kAcquisitionTrait, kTraits };

/// One frame of an image, in DICOM's coordinates: towards left, posterior and superior.
struct Slice {
  std::shared_ptr<const Image> image;
  int frame = 0;
  Point position{};
  /// Unit vectors along a row and down a column.
  std::array<Point, 2> axes{};
  std::array<double, 2> spacing{};
  double thickness = 0;
  double slope = 1;
  double intercept = 0;
  bool localiser = false;
  std::array<std::string, kTraits> traits;
};

/// Nothing for a file that is not DICOM. No slices for DICOM that is no image, such as a report,
/// and one for an image that is no scan. Throws InputError, with the cause alone, if it is damaged.
std::optional<std::vector<Slice>> read_slices(const std::filesystem::path& path);

/// The file's own group, and the attributes that lie in no sequence. Throws as read_slices() does.
DataSet read_attributes(const std::filesystem::path& path);

}  // namespace smalti::dicom
