// Where a data set states its pixel sizes.
#pragma once

#include <filesystem>
#include <system_error>
#include <vector>

namespace smalti {

/// The places of mpp.csv for a label image or a folder of them, the nearer first.
inline std::vector<std::filesystem::path> pixel_size_tables(const std::filesystem::path& truth) {
  std::error_code ignored;
  const auto folder = std::filesystem::is_directory(truth, ignored) ? truth : truth.parent_path();
  return {(folder / "mpp.csv").lexically_normal(), (folder / "../mpp.csv").lexically_normal()};
}

}  // namespace smalti
