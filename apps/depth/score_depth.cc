#include <fmt/format.h>

#include "command.h"
#include "smalti/filter_files.h"

namespace smalti {
namespace {

Summary summarise(const DepthScoreFiles& files, const DepthScoreReport& report) {
  const DepthScores& scores = report.scores;
  Summary summary{.warnings = report.warnings};
  const auto count = [&](const char* key, std::string_view label, std::int64_t value) {
    summary.json[key] = value;
    summary.text += fmt::format("{:<24}{}\n", label, value);
  };
  const auto add = [&](const char* key, std::string_view label, std::optional<double> value) {
    summary.json[key] = or_null(value);
    summary.text +=
        fmt::format("{:<24}{}\n", label, value ? fmt::format("{:.4f}", *value) : "undefined");
  };
  add("psnr", "PSNR (dB)", scores.psnr);
  add("rmse", "RMSE", scores.rmse);
  add("mae", "MAE", scores.mae);
  add("bad_percent", "bad pixels (%)", scores.bad_percent);
  add("bad_near_edges_percent", "bad near edges (%)", scores.bad_near_edges_percent);
  if (!files.guide.empty()) add("view_psnr", "rendered view PSNR (dB)", scores.view_psnr);
  add("peak", "peak", scores.peak);
  add("bad_threshold", "bad above", scores.bad_threshold);
  count("frames", "frames", scores.frames);
  count("pixels", "pixels scored", scores.pixels);
  count("edge_pixels", "  near edges", scores.edge_pixels);
  count("missing", "  with no result", scores.missing);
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
      .options = {option_table(files), option_table(options)}};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(files, score_depth_files(files, options, context));
  });
}
