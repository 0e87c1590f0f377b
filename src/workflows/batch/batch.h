// Saved batches: the jobs of a TOML file, each run by the command that it names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "smalti/context.h"

namespace smalti::batch {

struct BatchOptions {
  bool force = false;
  bool dry_run = false;
};

OptionTable option_table(BatchOptions& options);

struct BatchReport {
  int jobs = 0;
  /// How many an earlier run had done.
  int skipped = 0;
  /// One for each job that failed.
  std::vector<std::string> failures;
  std::vector<std::string> warnings;
  /// In a dry run, the command and the arguments of each call that would be made.
  std::vector<std::vector<std::string>> calls;
  std::string results;
  double seconds = 0;
};

/// The file must lie in the current folder, where the jobs run. `programs` is the folder of
/// Smalti's commands. Throws InputError, before anything runs, for a batch that is not valid.
BatchReport run_batch(const std::filesystem::path& job_file, const std::filesystem::path& programs,
                      const BatchOptions& options, const Context& context);

}  // namespace smalti::batch
