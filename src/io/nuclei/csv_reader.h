// Nuclei and pixel sizes from tables, as io/csv_table.h reads them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "smalti/nucleus.h"

namespace smalti {

/// The columns x, y, semi_major, semi_minor and angle.
std::vector<Nucleus> read_ellipses_csv(const std::filesystem::path& path);

/// The column mpp, by the column name.
std::map<std::string, double> read_pixel_sizes_csv(const std::filesystem::path& path);

}  // namespace smalti
