// Tables as Smalti, scripts and spreadsheets save them. Columns are found by name, in any order and
// case. They may be separated by commas, semicolons or tabs, and numbers may have decimal commas.
// Blank rows, and rows above the header, are skipped. What cannot be read throws InputError, which
// names the file and the line.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "smalti/nuclei.h"

namespace smalti {

/// The columns x, y, semi_major, semi_minor and angle.
std::vector<Nucleus> read_ellipses_csv(const std::filesystem::path& path);

/// The column mpp, by the column name.
std::map<std::string, double> read_pixel_sizes_csv(const std::filesystem::path& path);

}  // namespace smalti
