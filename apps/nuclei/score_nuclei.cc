#include <fmt/format.h>

#include <cmath>

#include "command.h"
#include "smalti/nuclei_results.h"

namespace smalti {
namespace {

std::string line(std::string_view label, std::optional<double> value, std::string_view note) {
  return fmt::format("{:<24}{:<6}{}{}\n", label, value ? fmt::format("{:.4f}", *value) : "none",
                     note.empty() ? "" : "  ", note);
}

void add_sizes(const NucleiScores& scores, Summary& summary) {
  Json& list = summary.json["recall_by_size"] = Json::array();
  if (scores.true_areas.empty()) return;
  double above = 0;
  for (const NucleiScores::SizeClass& size : scores.sizes) {
    const bool last = std::isinf(size.limit);
    list.push_back({{"above", above},
                    {"up_to", last ? Json() : Json(size.limit)},
                    {"truths", size.truths},
                    {"found", size.found},
                    {"recall", or_null(size.recall())}});
    summary.text += line(last ? fmt::format("recall, over {} um^2", above)
                              : fmt::format("recall, {}-{} um^2", above, size.limit),
                         size.recall(), fmt::format("{} of {}", size.found, size.truths));
    above = size.limit;
  }
}

Summary summarise(const NucleiScoreReport& report) {
  const NucleiScores& scores = report.scores;
  Summary summary{.warnings = report.warnings, .failures = report.failures};
  for (const auto& [key, count] : {std::pair{"images", scores.images},
                                   {"detections", scores.detections},
                                   {"truths", scores.truths},
                                   {"found", scores.found}}) {
    summary.json[key] = count;
    summary.text += fmt::format("{:<24}{}\n", key, count);
  }
  const auto add = [&](const char* key, std::string_view label, std::optional<double> value,
                       std::string_view note = "") {
    summary.json[key] = or_null(value);
    summary.text += line(label, value, note);
  };
  add("f1", "detection F1", scores.f1(), "one to one, by a centre inside a true nucleus");
  add("precision", "precision", scores.precision());
  add("recall", "recall", scores.recall());
  add("f1_iou", "F1 at IoU 0.5", scores.f1_iou());
  add("panoptic_quality", "panoptic quality", scores.panoptic_quality());
  add("area_ratio", "area ratio", scores.area_ratio(), "detected over true: the pairs' median");
  add("median_area_ratio", "ratio of median areas", scores.median_area_ratio(),
      "of all detections and all true nuclei");
  add_sizes(scores, summary);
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
      .options = {option_table(options)}};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(score_nuclei_files(result, truth, options, context));
  });
}
