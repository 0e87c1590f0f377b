// The files that a job reads, by the argument that names them.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "io/record/checksum.h"

namespace smalti::record {

using Paths = std::vector<std::filesystem::path>;
/// The values of each operand or option, by its name.
using Arguments = std::vector<std::pair<std::string, Paths>>;

struct Input {
  std::string name;
  Paths files;
  std::vector<std::string> stamps;  ///< From when they were found.
};

struct JobInputs {
  std::vector<Input> named;
  /// Those that only other inputs name, such as the volumes of an atlas's CSV list.
  Input indirect;
};

/// Whether an argument names this file: as itself, as a folder above it, or as its sequence. Both
/// are as journal_name() spells them.
bool covers(const std::string& argument, const std::string& file);

/// Of a folder, only the files that the job has `declared` count, if there are any: one slide of
/// many, and no stray notes.
JobInputs find_inputs(const Arguments& arguments, const Paths& declared);

/// One checksum for all its files. Empty if there is none, or if one has changed since it was
/// found.
std::string checksum_of(const Input& input, Checksums& checksums);

}  // namespace smalti::record
