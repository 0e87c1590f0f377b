// Running another program, with no shell between.
#pragma once

#include <string>
#include <vector>

#include "smalti/context.h"

namespace smalti::batch {

struct Finished {
  /// Empty if its exit status was 0; else such as "exit status 2".
  std::string ending;
  std::string out;
  std::string errors;
  double seconds = 0;
};

/// What a job gets from its batch; see io/record/journal_lines.h.
struct Handover {
  int journal = -1;
  std::string checksum_lines;
};

/// The first argument is the program's path. It has no stdin, and dies if this thread does. If the
/// context is cancelled, it is asked to stop, and Cancelled is thrown once it has.
Finished run_process(const std::vector<std::string>& arguments, const Context& context,
                     const Handover& handover = {});

}  // namespace smalti::batch
