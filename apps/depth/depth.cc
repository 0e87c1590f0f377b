#include "depth/filter_summary.h"

namespace smalti {
namespace {

Summary summarise(const DepthFiles& files, const DepthReport& report) {
  constexpr const char* kSources[] = {"option", "stream", "estimate"};
  constexpr const char* kReasons[] = {"as given", "from the stream", "estimated"};
  const DepthSummary& depth = report.summary;
  const auto source = static_cast<int>(depth.source);
  Summary summary = summarise_frames(files, report);
  summary.json["input_width"] = report.input_width;
  summary.json["input_height"] = report.input_height;
  summary.json["qp"] = or_null(depth.qp);
  summary.json["strength_source"] = kSources[source];
  summary.json["noise"] = or_null(depth.noise);
  summary.json["invalid"] = depth.invalid;
  if (report.input_width != report.width || report.input_height != report.height) {
    summary.text +=
        fmt::format("Enlarged from {} x {}.\n", report.input_width, report.input_height);
  }
  if (depth.qp) {
    summary.text +=
        fmt::format("Coded depth, filtered for QP {:.1f} ({}).\n", *depth.qp, kReasons[source]);
  }
  if (depth.noise) {
    summary.text += fmt::format("Sensor depth with noise of {:.3g}; {} pixels had no reading.\n",
                                *depth.noise, depth.invalid);
  }
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  DepthFiles files;
  DepthOptions options;
  const Command command{
      .name = "smalti depth",
      .purpose = "Cleans, fills or enlarges a depth map or a depth video, guided by colour.",
      .operands = {{"DEPTH",
                    "A still, a sequence such as in_%04d.png, a folder, a video, or - for stdin",
                    files.input}},
      .options = {option_table(files), option_table(options)},
      .required = {"output"},
      .takes_device = true};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(files, filter_depth_files(files, options, context));
  });
}
