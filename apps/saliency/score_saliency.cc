#include <fmt/format.h>

#include "command.h"
#include "smalti/saliency_files.h"

namespace smalti {
namespace {

Summary summarise(const SaliencyScoreReport& report) {
  const SaliencyScores& scores = report.scores;
  const ThresholdCurve f_thesis = scores.f_thesis();
  Summary summary{.json = {{"images", scores.images}, {"resized", report.resized}},
                  .text = fmt::format("{:<24}{}\n", "images", scores.images),
                  .warnings = report.warnings,
                  .failures = report.failures};
  if (report.resized > 0) {
    summary.text += fmt::format("{:<24}{}\n", "maps resized to fit", report.resized);
  }
  const auto add = [&](const char* key, std::string_view label, double value,
                       std::string_view note = "") {
    summary.json[key] = value;
    summary.text += fmt::format("{:<24}{:.4f}{}\n", label, value, note);
  };
  add("mean_f_thesis", "mean F (thesis)", curve_mean(f_thesis),
      "  precision and recall averaged over images, then F");
  add("max_f_thesis", "max F (thesis)", curve_max(f_thesis));
  add("mean_f_per_image", "mean F (per image)", curve_mean(scores.f_per_image),
      "  F of each image, then averaged, as in PySODMetrics");
  add("max_f_per_image", "max F (per image)", curve_max(scores.f_per_image));
  add("adaptive_f", "adaptive F (per image)", scores.adaptive_f);
  add("weighted_f", "weighted F", scores.weighted_f);
  add("mean_precision", "mean precision", curve_mean(scores.precision));
  add("mean_recall", "mean recall", curve_mean(scores.recall));
  add("adaptive_precision", "adaptive precision", scores.adaptive_precision);
  add("adaptive_recall", "adaptive recall", scores.adaptive_recall);
  add("mae", "MAE", scores.mae);
  add("dice", "Dice", scores.dice);
  add("s_measure", "S-measure", scores.s_measure);
  add("mean_e", "mean E-measure", curve_mean(scores.e_measure));
  add("max_e", "max E-measure", curve_max(scores.e_measure));
  add("adaptive_e", "adaptive E-measure", scores.adaptive_e);
  summary.json["failures"] = report.failures;
  summary.json["warnings"] = report.warnings;
  summary.json["curves"] = {{"precision", scores.precision},
                            {"recall", scores.recall},
                            {"f_thesis", f_thesis},
                            {"f_per_image", scores.f_per_image},
                            {"e_measure", scores.e_measure}};
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  std::string result;
  std::string truth;
  const Command command{
      .name = "smalti score saliency",
      .purpose = "Compares saliency maps with true masks.",
      .operands = {{"RESULT", "A map, or a folder of maps", result},
                   {"TRUTH", "The true mask, or a folder of masks with the maps' stems", truth}}};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(score_saliency_files(result, truth, context));
  });
}
