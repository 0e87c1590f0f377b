// What a header says, in terms that all formats share. Functions in this folder throw InputError
// with the cause alone; volume_file.cc adds the file's name.
#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "io/volume/scalar.h"
#include "smalti/volume.h"

namespace smalti {

static_assert(std::endian::native == std::endian::little);

enum class Encoding { kRaw, kCompressed, kText };

struct Layout {
  Grid grid;
  std::filesystem::path file;  ///< Holds the voxels.
  std::uint64_t offset = 0;    ///< Where decoding starts in the file.
  std::uint64_t skip = 0;      ///< Decoded bytes before the first voxel.
  Encoding encoding = Encoding::kRaw;
  Scalar scalar = Scalar::kF32;
  bool big_endian = false;
  double slope = 1;
  double intercept = 0;
  /// People type such headers, so data left over mean a wrong size or type.
  bool text_header = false;

  std::uint64_t bytes() const { return voxel_count(grid.size) * type_of(scalar).bytes; }
};

/// The size of a volume with these axes, fastest first. Refuses sizes past the limits, and a
/// fourth or later axis longer than 1.
Extent checked_extent(std::span<const std::int64_t> axes);

/// Refuses voxels of more than one number.
void require_one_component(std::int64_t components);

/// Refuses a geometry that is not finite or has no volume.
void check_geometry(const Grid& grid);

/// Gives a single slice that has no third axis one of 1 mm, along its normal.
void complete_single_slice(Grid& grid);

/// The size of a file of voxels that a header refers to.
std::uint64_t data_file_size(const std::filesystem::path& file);

/// Refuses a file that is too small for its voxels.
void check_capacity(const Layout& layout);

/// Millimetres in a unit of length, which is taken for millimetres if it is unknown ("" or "?").
double millimetres_in(std::string_view unit);

/// Scales the world's axes.
constexpr Affine scaling(double x, double y, double z) {
  return {{{{x, 0, 0, 0}, {0, y, 0, 0}, {0, 0, z, 0}}}};
}

/// Between left-posterior-superior and right-anterior-superior, either way.
inline constexpr Affine kFlipLps = scaling(-1, -1, 1);

}  // namespace smalti
