#include "io/volume/layout.h"

#include <fmt/format.h>

#include <cmath>

#include "io/volume/byte_reader.h"
#include "io/volume/text.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"

namespace smalti {

void reject_scalar(std::string_view name) {
  throw InputError(fmt::format(
      "its voxels are of type {}; only real numbers of up to 64 bits are supported", name));
}

Extent checked_extent(std::span<const std::int64_t> axes) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("its size is {}: {}", fmt::join(axes, " x "), cause));
  };
  Extent size{1, 1, 1};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] < 1) refuse("each axis needs a voxel or more");
    if (axes[i] > kMaxFileExtent) refuse(fmt::format("the limit is {} an axis", kMaxFileExtent));
    if (i >= 3 && axes[i] > 1) refuse("it holds several volumes or components; extract one");
    if (i < 3) size[i] = static_cast<int>(axes[i]);
  }
  if (voxel_count(size) > kMaxFileVoxels) {
    refuse(fmt::format("the limit is {} voxels", kMaxFileVoxels));
  }
  return size;
}

void require_one_component(std::int64_t components) {
  if (components == 1) return;
  throw InputError(fmt::format(
      "each voxel has {} components; colour, complex and vector images are not supported",
      components));
}

void check_geometry(const Grid& grid) {
  for (const auto& row : grid.to_world.rows) {
    // Tested as floats, which is how NIfTI-1 stores them.
    if (!std::ranges::all_of(row, [](double v) { return std::isfinite(static_cast<float>(v)); })) {
      throw InputError("its geometry is not finite");
    }
  }
  const Point step = grid.spacing();
  constexpr double kFlattest = 1e-4;
  constexpr double kThinnest = 1e-9;
  if (std::ranges::min(step) < kThinnest ||
      !(std::abs(grid.to_world.determinant()) > kFlattest * step[0] * step[1] * step[2])) {
    throw InputError(
        fmt::format("its geometry is degenerate: voxels of {:g} mm have no volume along these axes",
                    fmt::join(step, " x ")));
  }
}

void complete_single_slice(Grid& grid) {
  if (grid.size[2] != 1 || grid.spacing()[2] != 0) return;
  auto& m = grid.to_world.rows;
  for (int i = 0; i < 3; ++i) {
    m[i][2] = m[(i + 1) % 3][0] * m[(i + 2) % 3][1] - m[(i + 2) % 3][0] * m[(i + 1) % 3][1];
  }
  if (const double length = grid.spacing()[2]; length > 0) {
    for (auto& row : m) row[2] /= length;
  }
}

std::uint64_t data_file_size(const std::filesystem::path& file) {
  try {
    return readable_size(file);
  } catch (const InputError& error) {
    throw InputError(fmt::format("its voxels are in {}, and {}", file.string(), error.what()));
  }
}

void check_capacity(const Layout& layout) {
  constexpr std::uint64_t kBestDeflateRatio = 1032;
  const std::uint64_t size = data_file_size(layout.file);
  const std::uint64_t stored = size - std::min(size, layout.offset);
  const std::uint64_t most =
      stored * (layout.encoding == Encoding::kCompressed ? kBestDeflateRatio : 1);
  const std::uint64_t needed =
      layout.encoding == Encoding::kText ? voxel_count(layout.grid.size) : layout.bytes();
  if (layout.skip > most || needed > most - layout.skip) {
    throw InputError(fmt::format(
        "it is truncated, or its header is wrong: {} voxels of type {} cannot be in the {} bytes "
        "of data in {}",
        fmt::join(layout.grid.size, " x "), type_of(layout.scalar).nrrd, stored,
        layout.file.filename().string()));
  }
}

double millimetres_in(std::string_view unit) {
  const std::string name = lower_case(unit);
  if (name.empty() || name == "?" || name == "mm" || name.starts_with("millimet")) return 1;
  if (name == "um" || name == "\u00b5m" || name.starts_with("micro")) return 1e-3;
  if (name == "cm" || name.starts_with("centimet")) return 10;
  if (name == "m" || name.starts_with("met")) return 1e3;
  throw InputError(fmt::format("its unit of length is '{}', not um, mm, cm or m", unit));
}

}  // namespace smalti
