#include <fmt/format.h>

#include <algorithm>

#include "methods/synthesis/options.h"
#include "score_lines.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"

namespace smalti {
namespace {

std::vector<std::filesystem::path> files_read(const ScoreFiles& files) {
  std::vector<std::filesystem::path> all;
  for (const std::string& volume : {files.truth, files.result, files.mask}) {
    if (!volume.empty()) std::ranges::copy(volume_files(volume), std::back_inserter(all));
  }
  return all;
}

Summary summarise(const ScoreReport& report) {
  Summary summary;
  const ScoreLines lines{.summary = summary, .label_width = 20};
  summary.json["kind"] = synthesis::kind_name(report.kind);
  lines.line("scored as (--kind)", synthesis::kind_name(report.kind));
  if (const auto* labels = std::get_if<LabelScores>(&report.scores)) {
    lines.score("dice", "mean Dice", labels->mean_dice);
    summary.json["dice_by_label"] = Json::object();
    for (const auto& [label, dice] : labels->dice) {
      summary.json["dice_by_label"][std::to_string(label)] = dice;
      lines.line(fmt::format("Dice of label {} ", label), lines.digits(dice));
    }
    return summary;
  }
  const auto& image = std::get<ImageScores>(report.scores);
  const bool ct = report.kind == OutputKind::kCt;
  summary.json["voxels"] = image.voxels;
  lines.score("ncc_masked", "NCC in the mask", image.ncc);
  lines.score("ncc_whole", "NCC, whole volume", image.whole_ncc);
  lines.score("mae", ct ? "MAE (HU)" : "MAE", image.mae);
  lines.score("psnr", "PSNR (dB)", image.psnr);
  lines.score("ssim", "SSIM", image.ssim);
  if (ct) lines.score("bone_dice", "bone Dice", image.bone_dice);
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
                        .options = {option_table(files)},
                        .scores = true,
                        .also_reads = [&] { return files_read(files); }};
  return command.run(
      argc, argv, [&](const Context& context) { return summarise(score_files(files, context)); });
}
