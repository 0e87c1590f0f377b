// The CSV of a batch: a row for each job.
#pragma once

#include <span>
#include <string>

#include "workflows/batch/plan.h"

namespace smalti::batch {

enum class Status { kWaiting, kDone, kFailed };

struct Outcome {
  Status status = Status::kWaiting;
  /// "seconds", "ran_on", and the summary's numbers as "result.NAME".
  Cells measured;
  Cells scores;
  /// Why it failed, or its warnings.
  std::string message;
};

std::string results_csv(std::span<const Job> jobs, std::span<const Outcome> outcomes);

}  // namespace smalti::batch
