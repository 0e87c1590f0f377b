#include <fmt/format.h>
#include <fmt/ranges.h>

#include "command.h"
#include "smalti/error.h"
#include "smalti/nuclei_files.h"
#include "statistics_summary.h"

namespace smalti {
namespace {

std::vector<std::string> paths_of(const NucleiResultOptions& results) {
  std::vector<std::string> paths = results.outputs;
  for (const std::string& picture : {results.overlay, results.map}) {
    if (!picture.empty()) paths.push_back(picture);
  }
  return paths;
}

/// Has an option's name noted if it is given.
void watch(Option& option, std::vector<std::string>& given) {
  option.set = [&given, name = option.name, set = option.set](std::string_view value) {
    set(value);
    given.push_back(fmt::format("--{}", name));
  };
}

Summary detect(const NucleiFiles& files, const NucleiOptions& options, const Context& context) {
  if (paths_of(files.results).empty()) {
    throw InputError("--output is required: a .csv, .geojson, .geojson.gz or .sqlite");
  }
  const NucleiReport report = nuclei_files(files, options, context);
  Summary summary{.json = {{"format", report.format},
                           {"width", report.width},
                           {"height", report.height},
                           {"mpp", report.mpp},
                           {"tissue_mm2", report.tissue_area},
                           {"tiles", report.tiles},
                           {"resumed_tiles", report.resumed_tiles},
                           {"births", report.summary.births},
                           {"iterations", report.summary.iterations},
                           {"last_change", report.summary.last_change},
                           {"device", report.device},
                           {"seconds", report.seconds}},
                  .warnings = report.warnings};
  summary.text = fmt::format(
      "{}: {}, {} x {} pixels of {:.4g} um\n"
      "  searched  {:.3g} mm^2 in {:.2f} s on {}; {} tiles{}\n"
      "  settled   iteration {}, the last, changed {:.2f}% of the ellipses\n",
      files.slide, report.format, report.width, report.height, report.mpp, report.tissue_area,
      report.seconds, report.device, report.tiles,
      report.resumed_tiles > 0 ? fmt::format(", {} from an earlier run", report.resumed_tiles) : "",
      report.summary.iterations, 100 * report.summary.last_change);
  add_statistics(report.statistics, files.results.grade, summary);
  return summary;
}

Summary convert(const NucleiFiles& files, const std::vector<std::string>& detection_options,
                const Context& context) {
  if (!detection_options.empty()) {
    throw InputError(fmt::format("{} holds nuclei that are already found, which {} cannot change",
                                 files.slide, fmt::join(detection_options, " and ")));
  }
  Summary summary{.text = fmt::format("{}: an earlier result\n", files.slide)};
  add_statistics(convert_nuclei_result(files.slide, files.results, context), files.results.grade,
                 summary);
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  NucleiFiles files;
  NucleiOptions options;
  Command command{
      .name = "smalti nuclei",
      .purpose =
          "Finds every nucleus of an H&E slide or picture, as an ellipse. After an interruption, "
          "the same\ncommand goes on where it stopped. For research, not for diagnosis.",
      .operands = {{"SLIDE", "A slide, a plain image, or a .sqlite result to convert or grade",
                    files.slide}},
      .options = {option_table(files), option_table(options)},
      .takes_device = true};
  std::vector<std::string> detection_options;
  for (Option& option : command.options.front()) {
    if (option.name == "mpp") watch(option, detection_options);
  }
  for (Option& option : command.options.back()) watch(option, detection_options);

  return command.run(argc, argv, [&](const Context& context) {
    if (context.device != "cpu") detection_options.emplace_back("--device");
    Summary summary = is_nuclei_result(files.slide) ? convert(files, detection_options, context)
                                                    : detect(files, options, context);
    const std::vector<std::string> paths = paths_of(files.results);
    summary.json["outputs"] = paths;
    summary.json["warnings"] = summary.warnings;
    if (!paths.empty()) summary.text += fmt::format("Wrote {}.\n", fmt::join(paths, ", "));
    return summary;
  });
}
