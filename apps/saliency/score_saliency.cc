#include "score_lines.h"
#include "smalti/saliency_files.h"

namespace smalti {
namespace {

Summary summarise(const SaliencyScoreReport& report) {
  const SaliencyScores& scores = report.scores;
  const ThresholdCurve f_thesis = scores.f_thesis();
  Summary summary{.warnings = report.warnings, .failures = report.failures};
  const ScoreLines lines{summary};
  lines.count("images", "images", scores.images);
  summary.json["resized"] = report.resized;
  if (report.resized > 0) lines.line("maps resized to fit", report.resized);
  lines.score("mean_f_thesis", "mean F (thesis)", curve_mean(f_thesis),
              "precision and recall averaged over images, then F");
  lines.score("max_f_thesis", "max F (thesis)", curve_max(f_thesis));
  lines.score("mean_f_per_image", "mean F (per image)", curve_mean(scores.f_per_image),
              "F of each image, then averaged, as in PySODMetrics");
  lines.score("max_f_per_image", "max F (per image)", curve_max(scores.f_per_image));
  lines.score("adaptive_f", "adaptive F (per image)", scores.adaptive_f);
  lines.score("weighted_f", "weighted F", scores.weighted_f);
  lines.score("mean_precision", "mean precision", curve_mean(scores.precision));
  lines.score("mean_recall", "mean recall", curve_mean(scores.recall));
  lines.score("adaptive_precision", "adaptive precision", scores.adaptive_precision);
  lines.score("adaptive_recall", "adaptive recall", scores.adaptive_recall);
  lines.score("mae", "MAE", scores.mae);
  lines.score("dice", "Dice", scores.dice);
  lines.score("s_measure", "S-measure", scores.s_measure);
  lines.score("mean_e", "mean E-measure", curve_mean(scores.e_measure));
  lines.score("max_e", "max E-measure", curve_max(scores.e_measure));
  lines.score("adaptive_e", "adaptive E-measure", scores.adaptive_e);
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
                   {"TRUTH", "The true mask, or a folder of masks with the maps' stems", truth}},
      .scores = true};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(score_saliency_files(result, truth, context));
  });
}
