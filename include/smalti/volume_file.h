// Volumes in files: NIfTI-1 and NIfTI-2 (.nii, .nii.gz, .hdr), NRRD (.nrrd, .nhdr) and MetaImage
// (.mha, .mhd), which the extension picks, in either case; and DICOM, as a folder or a file of any
// other name. Any number of threads may call these functions at once. A file that cannot be read
// throws InputError, which names it and the cause.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "smalti/volume.h"

namespace smalti {

/// The largest volume that a file may hold.
inline constexpr int kMaxFileExtent = 32767;
inline constexpr std::size_t kMaxFileVoxels = std::size_t{1} << 31;

/// A folder's name, or a file's without its extension; nothing if that is not a volume's. The .raw
/// or .img behind a header does not count as a volume.
std::optional<std::string> volume_stem(const std::filesystem::path& path);

/// "<path>#<choice>", which every reader takes for one of several DICOM series: by its number, its
/// UID or words of its description. Where there is a choice to make, the error lists the series.
/// An empty choice leaves the path as it is.
std::filesystem::path with_series(const std::filesystem::path& path, std::string_view choice);

/// The file or folder that such a path lies in. A path that exists as it is has no choice in it.
std::filesystem::path without_series(const std::filesystem::path& path);

/// The file and the file of voxels that it refers to, if any; or the files of a DICOM series. Reads
/// the headers only.
std::vector<std::filesystem::path> volume_files(const std::filesystem::path& path);

/// Reads the header only. A 2-D image is a volume of one slice.
Grid read_grid(const std::filesystem::path& path);

/// Voxels stay in their stored order, and are all finite. The file's scaling is applied.
Volume read_volume(const std::filesystem::path& path);

enum class VoxelType { kFloat32, kUint8, kInt16, kUint16, kInt32 };

/// Throws InputError unless write_volume() knows the extension: .nii, .nii.gz, .nrrd or .mha.
void check_volume_output(const std::filesystem::path& path);

/// Throws InputError unless write_volumes() knows the extension: .nii or .nii.gz.
void check_volumes_output(const std::filesystem::path& path);

/// Creates or replaces the file. Integer types round to the nearest. Throws InputError, before it
/// touches the file, for a voxel that the type cannot hold; throws Error if writing fails.
void write_volume(const std::filesystem::path& path, const Volume& volume,
                  VoxelType type = VoxelType::kFloat32);

/// Writes volumes that share a grid as one 4-D file of floats.
void write_volumes(const std::filesystem::path& path, std::span<const Volume> volumes);

}  // namespace smalti
