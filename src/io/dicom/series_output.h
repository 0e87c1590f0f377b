// A folder that gets one CT series, and never holds that beside files that are not the job's.
#pragma once

#include <filesystem>
#include <vector>

#include "io/dicom/ct_file.h"
#include "io/output_file.h"

namespace smalti::dicom {

class SeriesOutput {
 public:
  /// Makes the folder and declares a file for each slice. Throws InputError if the folder holds
  /// anything but hidden files, the job's `other_outputs` with their records, and a series that
  /// Smalti wrote and that `outputs` may replace.
  SeriesOutput(const std::filesystem::path& folder, int slices, OutputFiles& outputs,
               const std::vector<std::filesystem::path>& other_outputs);

  void stage(const CtFiles& series);

 private:
  OutputFiles& outputs_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace smalti::dicom
