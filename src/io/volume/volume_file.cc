#include "smalti/volume_file.h"

#include <fmt/format.h>

#include "io/dicom/series.h"
#include "io/file_writer.h"
#include "io/gzip_writer.h"
#include "io/staging_names.h"
#include "io/volume/byte_reader.h"
#include "io/volume/dicom_attributes.h"
#include "io/volume/formats.h"
#include "io/volume/text.h"
#include "io/volume/voxels.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

enum class Compress { kNothing, kVoxels, kAll };

struct Format {
  std::string_view extension;
  Layout (*read_header)(const fs::path&);
  std::string (*header)(const Grid&, Scalar) = nullptr;
  std::string (*series_header)(const Grid&, Scalar, int volumes) = nullptr;
  Compress compress = Compress::kNothing;
};

std::string one_nifti_header(const Grid& grid, Scalar scalar) {
  return nifti_header(grid, scalar, 1);
}

constexpr Format kFormats[] = {
    {".nii", read_nifti_header, one_nifti_header, nifti_header},
    {".nii.gz", read_nifti_header, one_nifti_header, nifti_header, Compress::kAll},
    {".hdr", read_nifti_header},
    {".nrrd", read_nrrd_header, nrrd_header, nullptr, Compress::kVoxels},
    {".nhdr", read_nrrd_header},
    {".mha", read_metaimage_header, metaimage_header},
    {".mhd", read_metaimage_header},
};

const Format* find_format(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  for (const Format& format : kFormats) {
    if (name.size() > format.extension.size() && name.ends_with(format.extension)) return &format;
  }
  return nullptr;
}

// The path's format, which must have this function.
template <class Function>
const Format& format_with(Function Format::*function, const fs::path& path) {
  const Format* found = find_format(path);
  if (found != nullptr && found->*function != nullptr) return *found;
  std::vector<std::string_view> extensions;
  for (const Format& format : kFormats) {
    if (format.*function != nullptr) extensions.push_back(format.extension);
  }
  throw InputError(fmt::format("its name must end in one of {}", fmt::join(extensions, ", ")));
}

// Adds the file's name to what the body throws.
template <class Body>
auto naming(std::string_view verb, const fs::path& path, const Body& body) {
  try {
    return body();
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot {} {}: {}", verb, without_staging(path), error.what()));
  }
}

// Nothing if the path is that of another format.
std::optional<dicom::Series> open_series(const fs::path& given) {
  const fs::path path = without_series(given);
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    readable_size(path);
    if (find_format(path) != nullptr) {
      if (path == given) return std::nullopt;
      throw InputError("it is not DICOM, so it has no series to choose");
    }
    if (!dicom::has_dicom_extension(path) && !dicom::may_be_dicom(SourceFile(path))) {
      return std::nullopt;
    }
  }
  dicom::Series series(path, path == given ? "" : given.native().substr(path.native().size() + 1));
  const Extent& size = series.grid().size;
  checked_extent(std::array<std::int64_t, 3>{size[0], size[1], size[2]});
  check_geometry(series.grid());
  return series;
}

Layout read_layout(const fs::path& path) {
  Layout layout = format_with(&Format::read_header, path).read_header(path);
  complete_single_slice(layout.grid);
  check_geometry(layout.grid);
  check_capacity(layout);
  return layout;
}

void check_writable(std::span<const Volume> volumes, Scalar scalar) {
  if (volumes.empty() || volumes.size() > kMaxFileExtent) {
    throw InputError(
        fmt::format("it needs 1 to {} volumes, not {}", kMaxFileExtent, volumes.size()));
  }
  for (const Volume& volume : volumes) {
    const Extent& size = volume.grid.size;
    checked_extent(std::array<std::int64_t, 3>{size[0], size[1], size[2]});
    check_geometry(volume.grid);
    if (volume.voxels.size() != voxel_count(size))
      throw InputError("the voxels do not fill the grid");
    if (!same_grid(volume.grid, volumes[0].grid)) throw InputError("the volumes' grids differ");
    require_fit(volume, scalar);
  }
}

void write_file(const fs::path& path, const std::string& header, std::span<const Volume> volumes,
                Scalar scalar, Compress compress) {
  FileWriter file(path);
  std::optional<GzipWriter> gzip;
  const ByteSink sink = [&](const void* bytes, std::size_t count) {
    gzip ? gzip->write(bytes, count) : file.write(bytes, count);
  };
  if (compress == Compress::kAll) gzip.emplace(file);
  sink(header.data(), header.size());
  if (compress == Compress::kVoxels) gzip.emplace(file);
  for (const Volume& volume : volumes) write_voxels(volume, scalar, sink);
  if (gzip) gzip->finish();
  file.close();
}

Scalar scalar_of(VoxelType type) {
  constexpr Scalar kByType[] = {Scalar::kF32, Scalar::kU8, Scalar::kI16, Scalar::kU16,
                                Scalar::kI32};
  return kByType[static_cast<int>(type)];
}

}  // namespace

std::optional<std::string> volume_stem(const fs::path& path) {
  if (std::error_code error; fs::is_directory(path, error)) return path.filename().string();
  if (dicom::has_dicom_extension(path)) return path.stem().string();
  const Format* format = find_format(path);
  if (format == nullptr) return std::nullopt;
  const std::string name = path.filename().string();
  return name.substr(0, name.size() - format->extension.size());
}

std::vector<fs::path> volume_files(const fs::path& path) {
  return naming("read", path, [&] {
    if (const auto series = open_series(path)) return series->files();
    const fs::path data = read_layout(path).file;
    return data == path ? std::vector{path} : std::vector{path, data};
  });
}

Grid read_grid(const fs::path& path) {
  return naming("read", path, [&] {
    const auto series = open_series(path);
    return series ? series->grid() : read_layout(path).grid;
  });
}

Volume read_volume(const fs::path& path) {
  return naming("read", path, [&] {
    const auto series = open_series(path);
    return series ? series->read() : read_voxels(read_layout(path));
  });
}

std::optional<dicom::DataSet> read_dicom_attributes(const fs::path& path) {
  return naming("read", path, [&] {
    const auto series = open_series(path);
    return series ? std::optional(series->attributes()) : std::nullopt;
  });
}

void check_volume_output(const fs::path& path) {
  naming("write", path, [&] { format_with(&Format::header, path); });
}

void check_volumes_output(const fs::path& path) {
  naming("write several volumes to", path, [&] { format_with(&Format::series_header, path); });
}

void write_volume(const fs::path& path, const Volume& volume, VoxelType type) {
  naming("write", path, [&] {
    const Format& format = format_with(&Format::header, path);
    const Scalar scalar = scalar_of(type);
    check_writable({&volume, 1}, scalar);
    write_file(path, format.header(volume.grid, scalar), {&volume, 1}, scalar, format.compress);
  });
}

void write_volumes(const fs::path& path, std::span<const Volume> volumes) {
  naming("write several volumes to", path, [&] {
    const Format& format = format_with(&Format::series_header, path);
    check_writable(volumes, Scalar::kF32);
    const auto count = static_cast<int>(volumes.size());
    write_file(path, format.series_header(volumes[0].grid, Scalar::kF32, count), volumes,
               Scalar::kF32, format.compress);
  });
}

}  // namespace smalti
