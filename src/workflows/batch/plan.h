// A batch's jobs, one for each input and each combination of swept values.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workflows/batch/job_file.h"
#include "workflows/batch/program.h"

namespace smalti::batch {

struct Job {
  Place place;
  /// Its table's name, or else its table's number.
  std::string name;
  Call call;
  /// Its first operand is the call's output, and its second the truth.
  std::optional<Call> score;
};

struct Plan {
  std::vector<Job> jobs;
  /// The CSV.
  std::string results;
  Place results_place;
  std::set<std::string> globs;
};

/// Paths are from the current folder. Throws InputError, with the line, for an unknown key, a
/// value that is not valid, or a glob that matches nothing.
Plan make_plan(const JobFile& file, Programs& programs);

/// Throws InputError if two jobs would write one output, or if an output is an input, lies in an
/// input folder, holds an input, or would be taken for one by a glob.
void refuse_conflicts(const Plan& plan);

}  // namespace smalti::batch
