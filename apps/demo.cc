#include <fmt/format.h>

#include "command.h"
#include "core/file_option.h"
#include "core/option_types.h"
#include "workflows/demo/depth_demo.h"
#include "workflows/demo/nuclei_demo.h"
#include "workflows/demo/saliency_demo.h"
#include "workflows/demo/synthesis_demo.h"

namespace smalti {
namespace {

void add_picture(Summary& summary, const char* method, const std::filesystem::path& picture) {
  summary.json[method]["picture"] = picture.string();
  summary.text += fmt::format("  picture  {}\n", picture.string());
}

void add(Summary& summary, const SynthesisDemo& demo) {
  const auto& [report, scores, picture] = demo;
  summary.json["synth"] = {{"mae", scores.mae},
                           {"ncc_masked", or_null(scores.ncc)},
                           {"bone_dice", or_null(scores.bone_dice)},
                           {"seconds", report.seconds},
                           {"device", report.synthesis.device}};
  summary.text += fmt::format(
      "synth: a CT from a generated head's MR and an atlas of {} other heads\n"
      "  error    {:.1f} HU on average in the head (a phantom's); NCC {:.3f}, bone Dice {:.3f}\n"
      "  time     {:.2f} s from files to file, {:.2f} s of it matching on {}\n",
      report.subjects.size(), scores.mae, scores.ncc.value_or(0), scores.bone_dice.value_or(0),
      report.seconds, report.synthesis.seconds, report.synthesis.device);
  summary.warnings = report.warnings;
  add_picture(summary, "synth", picture);
}

void add(Summary& summary, const SaliencyDemo& demo) {
  const double mean_f = curve_mean(demo.scores.f_thesis());
  summary.json["saliency"] = {
      {"mean_f_thesis", mean_f}, {"mae", demo.scores.mae}, {"seconds", demo.report.seconds}};
  summary.text += fmt::format(
      "saliency: the balloon in a generated photo\n"
      "  score    mean F {:.3f}, MAE {:.3f}\n"
      "  time     {:.0f} ms from file to files\n",
      mean_f, demo.scores.mae, 1000 * demo.report.seconds);
  add_picture(summary, "saliency", demo.picture);
}

void add(Summary& summary, const DepthDemo& demo) {
  summary.text += "depth, bilateral: a generated scene\n";
  for (const DepthDemo::Case& run : demo.cases) {
    summary.json["depth"][run.name] = {{"psnr_before", run.psnr_before},
                                       {"psnr_after", run.psnr_after},
                                       {"filter_seconds", run.filter_seconds}};
    summary.text += fmt::format("  {:.1f} to {:.1f} dB in {:.1f} ms: {}\n", run.psnr_before,
                                run.psnr_after, 1000 * run.filter_seconds, run.description);
  }
  add_picture(summary, "depth", demo.picture);
}

void add(Summary& summary, const NucleiDemo& demo) {
  const NucleiScores& scores = demo.scores;
  summary.json["nuclei"] = {{"detections", scores.detections},
                            {"truths", scores.truths},
                            {"f1", or_null(scores.f1())},
                            {"seconds", demo.report.seconds}};
  summary.text += fmt::format(
      "nuclei: a generated section\n"
      "  score    {} ellipses for {} nuclei; detection F1 {:.3f}\n"
      "  time     {:.0f} ms from file to files\n",
      scores.detections, scores.truths, scores.f1().value_or(0), 1000 * demo.report.seconds);
  add_picture(summary, "nuclei", demo.picture);
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  std::string folder = "smalti-demo";
  bool force = false;
  const Command command{
      .name = "smalti demo",
      .purpose = "Runs every method on generated samples. --device applies to synthesis.",
      .options = {{output_option("output", "DIR", "Where the samples, results and pictures go",
                                 folder),
                   flag_option("force", "Replace the files of an earlier demo", force)}},
      .takes_device = true};
  return command.run(argc, argv, [&](const Context& context) {
    Context processor = context;
    processor.device = "cpu";
    Summary summary;
    add(summary, run_synthesis_demo(folder, force, context));
    add(summary, run_saliency_demo(folder, force, processor));
    add(summary, run_depth_demo(folder, force, processor));
    add(summary, run_nuclei_demo(folder, force, processor));
    return summary;
  });
}
