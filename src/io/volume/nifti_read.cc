// nifticlib gives the structures, their byte swapping and the quaternion. Its loader is not used:
// that prints its errors, and quietly repairs a broken geometry and voxels that are not finite.
#include <fmt/format.h>
#include <nifti2_io.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "io/volume/byte_reader.h"
#include "io/volume/formats.h"
#include "io/volume/text.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

template <class Header>
Extent size_of(const Header& header) {
  if (header.dim[0] < 1 || header.dim[0] > 7) {
    throw InputError(fmt::format("its header is corrupt: it has {} axes", +header.dim[0]));
  }
  std::vector<std::int64_t> axes;
  for (int i = 1; i <= header.dim[0]; ++i) axes.push_back(+header.dim[i]);
  if (axes.size() >= 5) require_one_component(axes[4]);
  return checked_extent(axes);
}

// The qform, or the voxel sizes alone.
template <class Header>
Affine without_sform(const Header& header, const Extent& size) {
  Point step;
  for (int i = 0; i < 3; ++i) {
    step[i] = std::abs(header.pixdim[i + 1]);
    if (size[i] == 1 && !(step[i] > 0)) step[i] = 1;
  }
  Affine rotation;
  if (header.qform_code > 0) {
    const nifti_dmat44 q = nifti_quatern_to_dmat44(
        header.quatern_b, header.quatern_c, header.quatern_d, header.qoffset_x, header.qoffset_y,
        header.qoffset_z, 1, 1, 1, header.pixdim[0] < 0 ? -1 : 1);
    for (int i = 0; i < 3; ++i) std::copy_n(q.m[i], 4, rotation.rows[i].begin());
  }
  return rotation * scaling(step[0], step[1], step[2]);
}

template <class Header>
Grid grid_of(const Header& header) {
  Grid grid;
  grid.size = size_of(header);
  if (header.sform_code > 0) {
    for (int j = 0; j < 4; ++j) {
      grid.to_world.rows[0][j] = header.srow_x[j];
      grid.to_world.rows[1][j] = header.srow_y[j];
      grid.to_world.rows[2][j] = header.srow_z[j];
    }
  } else {
    grid.to_world = without_sform(header, grid.size);
  }
  const int unit = XYZT_TO_SPACE(header.xyzt_units);
  const double mm = unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
  grid.to_world = scaling(mm, mm, mm) * grid.to_world;
  const int code = header.sform_code > 0 ? header.sform_code : header.qform_code;
  if (code > 0 && code <= static_cast<int>(Space::kTemplate)) grid.space = static_cast<Space>(code);
  return grid;
}

// The .img or .img.gz beside a .hdr, in the same case.
fs::path image_beside(const fs::path& header) {
  const bool upper = header.extension() == ".HDR";
  const fs::path plain = fs::path(header).replace_extension(upper ? ".IMG" : ".img");
  const fs::path packed = plain.string() + (upper ? ".GZ" : ".gz");
  std::error_code ignored;
  return !fs::exists(plain, ignored) && fs::exists(packed, ignored) ? packed : plain;
}

// The reader has passed the header's first field.
template <class Header>
Layout read_rest(ByteReader& reader, void (*swap)(Header*), Layout layout) {
  Header header{};
  constexpr std::size_t kFirst = sizeof header.sizeof_hdr;
  reader.read(reinterpret_cast<char*>(&header) + kFirst, sizeof header - kFirst);
  if (layout.big_endian) swap(&header);
  if (NIFTI_VERSION(header) == 0) {
    throw InputError("it has no NIfTI mark; Analyze files do not record which side is left");
  }

  layout.scalar =
      find_scalar(&ScalarType::nifti, +header.datatype, nifti_datatype_string(header.datatype));
  layout.grid = grid_of(header);
  if (std::isfinite(header.scl_slope) && header.scl_slope != 0) {
    layout.slope = header.scl_slope;
    layout.intercept = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
  }

  const auto offset = static_cast<double>(header.vox_offset);
  if (!(offset >= 0 && offset < 0x1p62)) {
    throw InputError(fmt::format("its header is corrupt: the voxels start at byte {}", offset));
  }
  layout.skip = static_cast<std::uint64_t>(offset);
  if (NIFTI_ONEFILE(header)) {
    // The standard raises a smaller offset to this: the header and the four bytes after it.
    layout.skip = std::max<std::uint64_t>(layout.skip, sizeof header + 4);
  } else {
    layout.file = image_beside(layout.file);
    const bool compressed = lower_case(layout.file.extension().string()) == ".gz";
    layout.encoding = compressed ? Encoding::kCompressed : Encoding::kRaw;
  }
  return layout;
}

}  // namespace

Layout read_nifti_header(const fs::path& path) {
  Layout layout;
  layout.file = path;
  // By content, because browsers unpack a download and keep its name.
  const bool compressed = is_gzip(path);
  layout.encoding = compressed ? Encoding::kCompressed : Encoding::kRaw;
  ByteReader reader(path, 0, compressed);
  std::uint32_t length = 0;
  reader.read(&length, sizeof length);
  layout.big_endian = length > sizeof(nifti_2_header);
  if (layout.big_endian) length = __builtin_bswap32(length);
  if (length == sizeof(nifti_1_header)) return read_rest(reader, nifti_swap_as_nifti1, layout);
  if (length == sizeof(nifti_2_header)) return read_rest(reader, nifti_swap_as_nifti2, layout);
  throw InputError("it is not a NIfTI file");
}

}  // namespace smalti
