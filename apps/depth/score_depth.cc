#include "score_lines.h"
#include "smalti/filter_files.h"

namespace smalti {
namespace {

Summary summarise(const DepthScoreFiles& files, const DepthScoreReport& report) {
  const DepthScores& scores = report.scores;
  Summary summary{.warnings = report.warnings};
  const ScoreLines lines{summary};
  lines.score("psnr", "PSNR (dB)", scores.psnr);
  lines.score("rmse", "RMSE", scores.rmse);
  lines.score("mae", "MAE", scores.mae);
  lines.score("bad_percent", "bad pixels (%)", scores.bad_percent);
  lines.score("bad_near_edges_percent", "bad near edges (%)", scores.bad_near_edges_percent);
  if (!files.guide.empty()) lines.score("view_psnr", "rendered view PSNR (dB)", scores.view_psnr);
  lines.score("peak", "peak", scores.peak);
  lines.score("bad_threshold", "bad above", scores.bad_threshold);
  lines.count("frames", "frames", scores.frames);
  lines.count("pixels", "pixels scored", scores.pixels);
  lines.count("edge_pixels", "  near edges", scores.edge_pixels);
  lines.count("missing", "  with no result", scores.missing);
  summary.json["warnings"] = report.warnings;
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  DepthScoreFiles files;
  DepthScoreOptions options;
  const Command command{
      .name = "smalti score depth",
      .purpose = "Compares depth with the truth.",
      .operands = {{"RESULT", "A still, a sequence, a folder, a video, or - for stdin",
                    files.result},
                   {"TRUTH", "The true depth, of the same size and length", files.truth}},
      .options = {option_table(files), option_table(options)},
      .scores = true};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(files, score_depth_files(files, options, context));
  });
}
