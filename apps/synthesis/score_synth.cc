#include <fmt/format.h>

#include "command.h"
#include "methods/synthesis/options.h"
#include "smalti/synthesis_files.h"

namespace smalti {
namespace {

void add(Summary& summary, std::string_view label, const std::optional<double>& value) {
  summary.text +=
      fmt::format("{:<20}{}\n", label, value ? fmt::format("{:.4f}", *value) : "undefined");
}

void add(Summary& summary, const char* key, std::string_view label,
         const std::optional<double>& value) {
  summary.json[key] = or_null(value);
  add(summary, label, value);
}

Summary summarise(const ScoreReport& report) {
  Summary summary;
  summary.json["kind"] = synthesis::kind_name(report.kind);
  summary.text = fmt::format("{:<20}{}\n", "scored as (--kind)", synthesis::kind_name(report.kind));
  if (const auto* labels = std::get_if<LabelScores>(&report.scores)) {
    add(summary, "dice", "mean Dice", labels->mean_dice);
    summary.json["dice_by_label"] = Json::object();
    for (const auto& [label, dice] : labels->dice) {
      summary.json["dice_by_label"][std::to_string(label)] = dice;
      add(summary, fmt::format("Dice of label {} ", label), dice);
    }
    return summary;
  }
  const auto& image = std::get<ImageScores>(report.scores);
  const bool ct = report.kind == OutputKind::kCt;
  summary.json["voxels"] = image.voxels;
  add(summary, "ncc_masked", "NCC in the mask", image.ncc);
  add(summary, "ncc_whole", "NCC, whole volume", image.whole_ncc);
  add(summary, "mae", ct ? "MAE (HU)" : "MAE", image.mae);
  add(summary, "psnr", "PSNR (dB)", image.psnr);
  add(summary, "ssim", "SSIM", image.ssim);
  if (ct) add(summary, "bone_dice", "bone Dice", image.bone_dice);
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  ScoreFiles files;
  const Command command{.name = "smalti score synth",
                        .purpose = "Compares a synthesised volume with the truth.",
                        .operands = {{"RESULT", "The synthesised volume", files.result},
                                     {"TRUTH", "The true volume, on the same grid", files.truth}},
                        .options = {option_table(files)}};
  return command.run(
      argc, argv, [&](const Context& context) { return summarise(score_files(files, context)); });
}
