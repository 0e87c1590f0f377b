// Each format's header: reading one as a Layout, and making one for little-endian voxels.
#pragma once

#include <filesystem>
#include <string>

#include "io/volume/layout.h"

namespace smalti {

Layout read_nifti_header(const std::filesystem::path& path);
Layout read_nrrd_header(const std::filesystem::path& path);
Layout read_metaimage_header(const std::filesystem::path& path);

/// NIfTI-1, with a fourth axis if `volumes` is more than 1.
std::string nifti_header(const Grid& grid, Scalar scalar, int volumes);
/// For voxels compressed with gzip.
std::string nrrd_header(const Grid& grid, Scalar scalar);
/// For voxels that are not compressed.
std::string metaimage_header(const Grid& grid, Scalar scalar);

}  // namespace smalti
