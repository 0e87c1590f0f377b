#include <fmt/format.h>

#include <cmath>

#include "score_lines.h"
#include "smalti/nuclei_results.h"
#include "workflows/nuclei_results/pixel_size_tables.h"

namespace smalti {
namespace {

void add_sizes(const NucleiScores& scores, const ScoreLines& lines) {
  Json& list = lines.summary.json["recall_by_size"] = Json::array();
  if (scores.true_areas.empty()) return;
  double above = 0;
  for (const NucleiScores::SizeClass& size : scores.sizes) {
    const bool last = std::isinf(size.limit);
    list.push_back({{"above", above},
                    {"up_to", last ? Json() : Json(size.limit)},
                    {"truths", size.truths},
                    {"found", size.found},
                    {"recall", or_null(size.recall())}});
    lines.line(last ? fmt::format("recall, over {} um^2", above)
                    : fmt::format("recall, {}-{} um^2", above, size.limit),
               lines.digits(size.recall()), fmt::format("{} of {}", size.found, size.truths));
    above = size.limit;
  }
}

Summary summarise(const NucleiScoreReport& report) {
  const NucleiScores& scores = report.scores;
  Summary summary{.warnings = report.warnings, .failures = report.failures};
  const ScoreLines lines{.summary = summary, .undefined = "none"};
  lines.count("images", "images", scores.images);
  lines.count("detections", "detections", scores.detections);
  lines.count("truths", "truths", scores.truths);
  lines.count("found", "found", scores.found);
  lines.score("f1", "detection F1", scores.f1(), "one to one, by a centre inside a true nucleus");
  lines.score("precision", "precision", scores.precision());
  lines.score("recall", "recall", scores.recall());
  lines.score("f1_iou", "F1 at IoU 0.5", scores.f1_iou());
  lines.score("panoptic_quality", "panoptic quality", scores.panoptic_quality());
  lines.score("area_ratio", "area ratio", scores.area_ratio(),
              "detected over true: the pairs' median");
  lines.score("median_area_ratio", "ratio of median areas", scores.median_area_ratio(),
              "of all detections and all true nuclei");
  add_sizes(scores, lines);
  summary.json["failures"] = report.failures;
  summary.json["warnings"] = report.warnings;
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  std::string result;
  std::string truth;
  NucleiScoreOptions options;
  const Command command{
      .name = "smalti score nuclei",
      .purpose = "Compares detected nuclei with true ones.",
      .operands = {{"RESULT", "A .csv or .sqlite, or a folder of them", result},
                   {"TRUTH", "A label image, or a folder of them with the results' stems", truth}},
      .options = {option_table(options)},
      .scores = true,
      .also_reads = [&] { return pixel_size_tables(truth); }};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(score_nuclei_files(result, truth, options, context));
  });
}
