#include <nifti2_io.h>

#include <cstring>

#include "io/volume/formats.h"

namespace smalti {
namespace {

// A qform has no shear, so it is marked valid only if it puts the voxels where the sform does.
void set_qform(nifti_1_header& header, const Grid& grid) {
  nifti_dmat44 matrix{};
  for (int i = 0; i < 3; ++i) std::ranges::copy(grid.to_world.rows[i], matrix.m[i]);
  Point q;
  Point origin;
  Point step;
  double handedness = 1;
  nifti_dmat44_to_quatern(matrix, &q[0], &q[1], &q[2], &origin[0], &origin[1], &origin[2], &step[0],
                          &step[1], &step[2], &handedness);
  header.quatern_b = static_cast<float>(q[0]);
  header.quatern_c = static_cast<float>(q[1]);
  header.quatern_d = static_cast<float>(q[2]);
  header.qoffset_x = static_cast<float>(origin[0]);
  header.qoffset_y = static_cast<float>(origin[1]);
  header.qoffset_z = static_cast<float>(origin[2]);
  header.pixdim[0] = static_cast<float>(handedness);
  for (int i = 0; i < 3; ++i) header.pixdim[i + 1] = static_cast<float>(step[i]);

  matrix = nifti_quatern_to_dmat44(header.quatern_b, header.quatern_c, header.quatern_d, origin[0],
                                   origin[1], origin[2], step[0], step[1], step[2], handedness);
  Grid stored = grid;
  for (int i = 0; i < 3; ++i) std::copy_n(matrix.m[i], 4, stored.to_world.rows[i].begin());
  if (same_grid(stored, grid)) header.qform_code = static_cast<short>(grid.space);
}

}  // namespace

std::string nifti_header(const Grid& grid, Scalar scalar, int volumes) {
  nifti_1_header header{};
  std::string bytes(sizeof header + 4, '\0');  // Four zeros say that no extension follows.
  header.sizeof_hdr = sizeof header;
  std::memcpy(header.magic, "n+1", 4);
  header.vox_offset = static_cast<float>(bytes.size());
  header.datatype = static_cast<short>(type_of(scalar).nifti);
  header.bitpix = static_cast<short>(8 * type_of(scalar).bytes);
  header.scl_slope = 1;
  header.xyzt_units = NIFTI_UNITS_MM;

  std::ranges::fill(header.dim, 1);
  std::ranges::fill(header.pixdim, 1);
  header.dim[0] = volumes > 1 ? 4 : 3;
  std::ranges::copy(grid.size, header.dim + 1);
  header.dim[4] = static_cast<short>(volumes);

  header.sform_code = static_cast<short>(grid.space);
  std::ranges::copy(grid.to_world.rows[0], header.srow_x);
  std::ranges::copy(grid.to_world.rows[1], header.srow_y);
  std::ranges::copy(grid.to_world.rows[2], header.srow_z);
  set_qform(header, grid);

  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

}  // namespace smalti
