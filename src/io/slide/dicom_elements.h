// The elements of a little-endian DICOM file, up to its pixels. Debian's GDCM ends the process on a
// failed assertion where one bit of a header is wrong, so it is not used.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

namespace smalti::slide {

/// The group, then the element.
using DicomTag = std::uint32_t;

/// Its functions throw InputError, with the cause alone, if the file is cut short or damaged.
class DicomElements {
 public:
  /// Gets each short value, with the tag of the outermost sequence that it lies in, or else 0.
  using Visit = std::function<void(DicomTag within, DicomTag tag, const std::string& value)>;

  /// Requires is_dicom().
  explicit DicomElements(const std::filesystem::path& path);

  /// Reads the file's own group, which comes first and names the transfer syntax.
  void read_file_group(const Visit& visit);

  /// Reads the rest, and gives the offset of the value of Pixel Data.
  std::uint64_t read_to_pixels(bool explicit_types, const Visit& visit);

 private:
  struct Head {
    DicomTag tag = 0;
    std::string type;  // Empty if the file does not give it.
    std::uint32_t length = 0;
  };

  std::string bytes(std::size_t count);
  std::uint32_t number(std::size_t size);
  Head read_head(bool explicit_types);
  void read_value(const Head& head, bool explicit_types, DicomTag within, int depth,
                  const Visit& visit);

  std::ifstream stream_;
  std::uint64_t offset_ = 0;
};

}  // namespace smalti::slide
