// What a volume's file says beyond its voxels.
#pragma once

#include <filesystem>
#include <optional>

#include "io/dicom/data_set.h"

namespace smalti {

/// The patient, the study and the rest, from the first file of the series that read_volume() would
/// read. Nothing for other formats.
std::optional<dicom::DataSet> read_dicom_attributes(const std::filesystem::path& path);

}  // namespace smalti
