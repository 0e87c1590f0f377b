#include "depth/filter_summary.h"

int main(int argc, char** argv) {
  using namespace smalti;
  FilterFiles files;
  BilateralOptions options;
  const Command command{
      .name = "smalti bilateral",
      .purpose = "Smooths a picture or a video, and keeps its edges, or those of a guide.",
      .operands = {{"IN",
                    "A still, a sequence such as in_%04d.png, a folder, a video, or - for stdin",
                    files.input}},
      .options = {option_table(options), option_table(files)},
      .required = {"output"},
      .takes_device = true};
  return command.run(argc, argv, [&](const Context& context) {
    const BilateralReport report = bilateral_files(files, options, context);
    const BilateralOptions& used = report.options;
    const bool direct = used.method == BilateralMethod::kDirect;
    Summary summary = summarise_frames(files, report);
    summary.json["radius"] = or_null(used.radius);
    summary.json["sigma_space"] = direct ? or_null(used.sigma_space) : Json();
    summary.json["sigma_range"] = or_null(used.sigma_range);
    summary.text += fmt::format(
        "Radius {}, {}, sigma-range {:.4g}.\n", used.radius.value_or(0),
        direct ? fmt::format("sigma-space {:.4g}", used.sigma_space.value_or(0)) : "flat window",
        used.sigma_range.value_or(0));
    return summary;
  });
}
