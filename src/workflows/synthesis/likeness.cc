#include "workflows/synthesis/likeness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "smalti/error.h"

namespace smalti::synthesis {
namespace {

/// Half of the least resemblance that a target of the right sequence has shown.
constexpr double kNoResemblance = 0.15;

}  // namespace

std::vector<std::string> check_likeness(const SynthesisFiles& files, std::span<const Subject> subjects) {
  std::vector<std::string> warnings;
  double best = -1;
  for (const Subject& subject : subjects) {
    const SubjectReport& report = subject.report;
    best = std::max(best, report.resemblance);
    if (report.failure) {
      warnings.push_back(fmt::format("subject {} does not vote: {}", report.name, *report.failure));
    }
  }
  const std::string unlike = fmt::format(
      "{} resembles no atlas subject's '{}' (at best {:.2f}; one sequence gives over {}): is it "
      "another sequence or body part?",
      files.target, files.from, best, kLeastResemblance);
  if (warnings.size() == subjects.size()) {
    throw InputError(fmt::format("{}\n  {}", best < kLeastResemblance ? unlike : files.atlas + ": no subject is left", fmt::join(warnings, "\n  ")));
  }
  // Without registration a low figure may only mean a loose alignment, which the search absorbs.
  if (best < kNoResemblance && !files.aligned && !files.accept_unlike) {
    throw InputError(unlike + " --accept-unlike goes ahead all the same.");
  }
  if (best < kLeastResemblance) warnings.push_back(unlike);
  return warnings;
}

}  // namespace smalti::synthesis
