// The paths in a batch's file: their {placeholders} and their wildcards.
#pragma once

#include <map>
#include <set>
#include <string>

#include "workflows/batch/job_file.h"

namespace smalti::batch {

using Placeholders = std::map<std::string, std::string>;

/// A path as it was typed, with / between folders and its placeholders filled in. Doubled braces
/// stand for braces. Fails at `place`.
std::string fill_path(std::string typed, const Placeholders& values, const Place& place);

/// As it is, and with its accents encoded in either way.
std::set<std::string> spellings_of(const std::string& path);

/// The path or glob as it is, unless it finds something only with its accents encoded the other
/// way, as they are in names from macOS.
std::string as_on_disk(const std::string& path);

/// The name without its extension, or without two if the last is .gz. A folder keeps its whole
/// name.
std::string stem_of(const std::string& path);

/// Adds {stem}, {name}, {dir} and {parent}.
void add_input_placeholders(const std::string& input, Placeholders& values);

/// Whether it has wildcards, and is not simply the name of something.
bool is_glob(const std::string& path);

/// Of all its spellings, in order of name, without records and what is hidden. Fails at `place` if
/// there is none.
Words glob_matches(const std::string& pattern, const Place& place);

}  // namespace smalti::batch
