#include "workflows/synthesis/likeness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "smalti/error.h"
#include "workflows/prepare/head_mask.h"

namespace smalti::synthesis {
namespace {

/// Below this, no target of the atlas's sequence has been seen. One subject may be very unlike a
/// genuine target, but the best of several is not.
double no_resemblance(std::size_t subjects) { return subjects >= 5 ? 0.15 : 0.0; }

constexpr double kFullCoverage = 0.98;

}  // namespace

std::vector<std::string> check_likeness(const SynthesisFiles& files, const Target& target,
                                        std::span<const Subject> subjects) {
  std::vector<std::string> warnings;
  const bool target_is_ct = in_hounsfield_units(target.scan.volume);
  bool same_modality = false;
  bool any_votes = false;
  double best = -1;
  for (const Subject& subject : subjects) {
    const SubjectReport& report = subject.report;
    best = std::max(best, report.resemblance);
    same_modality |= subject.source_is_ct == target_is_ct;
    any_votes |= !report.failure;
    if (report.failure) {
      warnings.push_back(fmt::format("subject {} does not vote: {}", report.name, *report.failure));
    } else if (report.coverage < kFullCoverage) {
      warnings.push_back(
          fmt::format("subject {} votes only where it has a '{}', which is {:.0f}% of its head; "
                      "where no subject has one, the result is a guess",
                      report.name, files.to, 100 * report.coverage));
    }
  }
  const std::string unlike =
      fmt::format("{} resembles no atlas subject's '{}': {}", files.target, files.from,
                  same_modality ? fmt::format("the best scores {:.2f}, where {} or more is usual. "
                                              "Is it another sequence or body part?",
                                              best, kLeastResemblance)
                                : "one is a CT in Hounsfield units and the other is not.");
  const bool doubtful = !same_modality || best < kLeastResemblance;
  if (!any_votes) {
    throw InputError(fmt::format(
        "{}\n  {}{}", doubtful ? unlike : files.atlas + ": no subject is left",
        fmt::join(warnings, "\n  "),
        files.aligned
            ? ""
            : "\nIf the scans are aligned already, as thin slabs must be, give --aligned."));
  }
  // Without registration a low figure may only mean a loose alignment, which the search absorbs.
  const bool plain = !same_modality || (!files.aligned && best < no_resemblance(subjects.size()));
  if (plain && !files.accept_unlike) {
    throw InputError(unlike + " --accept-unlike goes ahead all the same.");
  }
  if (doubtful) warnings.push_back(unlike);
  return warnings;
}

}  // namespace smalti::synthesis
