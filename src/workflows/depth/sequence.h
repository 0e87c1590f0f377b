// Stills that make up a video: a numbered sequence, or a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/number_pattern.h"

namespace smalti::filter_files {

struct Still {
  std::filesystem::path path;
  std::optional<std::int64_t> number;  ///< In a numbered sequence.
};

/// By number, from whichever is first and across any gaps. Throws InputError if there is none.
std::vector<Still> list_sequence(const NumberPattern& pattern, const std::string& shown);

/// The photos that are not hidden, with 2 before 10. Adds the other names to `others`. Throws
/// InputError if there is no photo.
std::vector<Still> list_folder(const std::filesystem::path& folder,
                               std::vector<std::string>& others);

/// Throws InputError if the names show that two lists of one length are out of step.
void require_in_step(const std::vector<Still>& first, const std::vector<Still>& second);

}  // namespace smalti::filter_files
