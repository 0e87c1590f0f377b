#include <fmt/format.h>

#include "command.h"
#include "core/option_types.h"
#include "workflows/demo/synthesis_demo.h"

int main(int argc, char** argv) {
  using namespace smalti;
  std::string folder = "smalti-demo";
  bool force = false;
  const Command command{
      .name = "smalti demo",
      .purpose = "Runs every method on generated samples.",
      .options = {{text_option("output", "DIR", "Where the samples, results and pictures go",
                               folder),
                   flag_option("force", "Replace the files of an earlier demo", force)}},
      .takes_device = true};
  return command.run(argc, argv, [&](const Context& context) {
    const auto [report, scores, picture] = run_synthesis_demo(folder, force, context);
    const Json json{{"mae", scores.mae},
                    {"ncc_masked", or_null(scores.ncc)},
                    {"bone_dice", or_null(scores.bone_dice)},
                    {"seconds", report.seconds},
                    {"device", report.synthesis.device},
                    {"picture", picture.string()}};
    const std::string text = fmt::format(
        "synth: a CT from a generated head's MR and an atlas of {} other heads\n"
        "  error    {:.1f} HU on average in the head (a phantom's); NCC {:.3f}, bone Dice {:.3f}\n"
        "  time     {:.2f} s from files to file, {:.2f} s of it matching on {}\n"
        "  picture  {}\n",
        report.subjects.size(), scores.mae, scores.ncc.value_or(0), scores.bone_dice.value_or(0),
        report.seconds, report.synthesis.seconds, report.synthesis.device, picture.string());
    return Summary{{{"synth", json}}, text, report.warnings};
  });
}
