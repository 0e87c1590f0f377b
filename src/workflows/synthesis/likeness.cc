#include "workflows/synthesis/likeness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "smalti/error.h"

namespace smalti::synthesis {
namespace {

/// Below this, no target of the atlas's sequence has been seen. One subject may be very unlike a
/// genuine target, but the best of several is not.
double no_resemblance(std::size_t subjects) { return subjects >= 5 ? 0.15 : 0.0; }

constexpr double kFullCoverage = 0.98;
/// Against a FLAIR to T1 atlas, FLAIR targets gave up to 0.04 and T1 targets 0.12 or more.
constexpr double kMostLead = 0.08;

/// How much more the target resembles the subjects' outputs than their sources, on average.
/// Sequences such as T1 and FLAIR are too alike for any fixed limit to tell apart.
double lead_of_outputs(std::span<const Subject> subjects) {
  double sum = 0;
  int count = 0;
  for (const Subject& subject : subjects) {
    if (!subject.output_resemblance) continue;
    sum += *subject.output_resemblance - subject.report.resemblance;
    ++count;
  }
  return sum / std::max(count, 1);
}

}  // namespace

std::optional<std::string> coverage_warning(const std::string& subject, double coverage,
                                            const AtlasContents& contents) {
  if (coverage >= kFullCoverage) return std::nullopt;
  return fmt::format(
      "subject {} votes only where it has a '{}', which is {:.0f}% of its head; "
      "where no subject has one, the result is a guess",
      subject, contents.to, 100 * coverage);
}

std::vector<std::string> check_likeness(const SynthesisFiles& files, const AtlasContents& contents,
                                        const Target& target, std::span<const Subject> subjects) {
  std::vector<std::string> warnings;
  bool same_modality = false;
  bool any_votes = false;
  double best = -1;
  for (const Subject& subject : subjects) {
    const SubjectReport& report = subject.report;
    best = std::max(best, report.resemblance);
    same_modality |= subject.source_is_ct == target.scan.is_ct;
    any_votes |= !report.failure;
    if (report.failure) {
      warnings.push_back(fmt::format("subject {} does not vote: {}", report.name, *report.failure));
    } else if (auto warning = coverage_warning(report.name, report.coverage, contents)) {
      warnings.push_back(std::move(*warning));
    }
  }
  const std::string unlike =
      fmt::format("{} resembles no atlas subject's '{}': {}", files.target, contents.from[0],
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
  if (doubtful) {
    warnings.push_back(unlike);
  } else if (lead_of_outputs(subjects) > kMostLead) {
    warnings.push_back(
        fmt::format("{} resembles the atlas's '{}' more than its '{}'. Is it the right scan?",
                    files.target, contents.to, contents.from[0]));
  }
  return warnings;
}

}  // namespace smalti::synthesis
