// A DICOM series as a volume. What is thrown names the cause, and the file within the series.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "io/dicom/geometry.h"

namespace smalti::dicom {

/// Whether the name ends in .dcm or .ima, in either case.
bool has_dicom_extension(const std::filesystem::path& path);

class Series {
 public:
  /// Reads the headers. A folder is searched with its subfolders. A file of several frames stands
  /// alone, and a file of one stands for its series in its folder. For `choice`, see
  /// choose_stack().
  Series(const std::filesystem::path& path, std::string_view choice);

  const Grid& grid() const { return geometry_.grid; }
  std::vector<std::filesystem::path> files() const;
  /// Those of its first file.
  DataSet attributes() const { return read_attributes(slices_.front().image->path); }

  /// Uneven slices are interpolated linearly.
  Volume read() const;

 private:
  std::vector<Slice> read_headers(const std::vector<std::filesystem::path>& paths) const;

  std::filesystem::path folder_;
  std::vector<Slice> slices_;
  Geometry geometry_;
};

}  // namespace smalti::dicom
