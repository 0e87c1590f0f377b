#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "command.h"
#include "smalti/saliency_files.h"

namespace smalti {
namespace {

Json rectangle_json(const std::optional<Rectangle>& r) {
  return r ? Json{{"x", r->x}, {"y", r->y}, {"width", r->width}, {"height", r->height}} : Json();
}

Json finding_json(const SaliencyFinding& finding, const SaliencyFiles& files) {
  Json json{{"box", rectangle_json(finding.box)},
            {"crop", rectangle_json(finding.crop)},
            {"confidence", finding.confidence},
            {"superpixels", finding.superpixels},
            {"iterations", finding.iterations}};
  if (files.energy) json["energy"] = finding.energy;
  return json;
}

/// By kind; those that were written.
Json outputs_json(const SaliencyOutputs& written) {
  Json json = Json::object();
  for (const auto& [kind, path] : {std::pair{"map", written.map},
                                   {"mask", written.mask},
                                   {"cutout", written.cutout},
                                   {"crop", written.crop}}) {
    if (!path.empty()) json[kind] = path;
  }
  return json;
}

Json item_json(const SaliencyItem& item, const SaliencyFiles& files) {
  Json json{{"input", item.input},
            {"outputs", outputs_json(item.written)},
            {"width", item.width},
            {"height", item.height}};
  if (!item.frames) {
    json.update(finding_json(item.findings.front(), files));
    return json;
  }
  json["frames"] = *item.frames;
  for (const SaliencyFinding& finding : item.findings) {
    Json frame{{"time", finding.time}, {"cut", finding.cut}};
    frame.update(finding_json(finding, files));
    json["per_frame"].push_back(std::move(frame));
  }
  return json;
}

std::string describe(const Rectangle& r) {
  return fmt::format("{}x{}+{}+{}", r.width, r.height, r.x, r.y);
}

std::string describe(const SaliencyFinding& finding) {
  return fmt::format("{}{}, confidence {:.2f}",
                     finding.box ? "object " + describe(*finding.box) : "no object",
                     finding.crop ? ", crop " + describe(*finding.crop) : "", finding.confidence);
}

std::string describe(const SaliencyItem& item) {
  if (!item.frames) return fmt::format("{}: {}\n", item.input, describe(item.findings.front()));
  std::string text = fmt::format("{}: {} frames\n", item.input, *item.frames);
  for (const SaliencyFinding& finding : item.findings) {
    text += fmt::format("  {:.3f} s: {}\n", finding.time, describe(finding));
  }
  return text;
}

Summary summarise(const SaliencyFiles& files, const SaliencyReport& report) {
  Summary summary{.warnings = report.warnings, .failures = report.failures};
  Json results = Json::array();
  std::vector<std::string> paths;
  for (const SaliencyItem& item : report.items) {
    results.push_back(item_json(item, files));
    summary.text += describe(item);
    for (const Json& path : results.back()["outputs"]) paths.push_back(path.get<std::string>());
  }
  summary.json = {{"results", std::move(results)}, {"failures", report.failures},
                  {"skipped", report.skipped},     {"warnings", report.warnings},
                  {"device", report.device},       {"seconds", report.seconds}};
  summary.stdout_taken = std::ranges::count(paths, "-") > 0;

  if (!report.skipped.empty()) {
    summary.text += fmt::format("Skipped {} with no photo's name, such as {}.\n",
                                report.skipped.size(), report.skipped.front());
  }
  if (!paths.empty()) {
    const std::string what = report.items.size() == 1 ? fmt::to_string(fmt::join(paths, ", "))
                                                      : fmt::format("{} files", paths.size());
    summary.text += fmt::format("Wrote {} in {:.2f} s.\n", what, report.seconds);
  }
  if (report.device != "cpu") summary.text += fmt::format("Ran on {}.\n", report.device);
  if (!report.failures.empty()) {
    summary.text += fmt::format("{} of {} inputs failed.\n", report.failures.size(),
                                report.failures.size() + report.items.size());
  }
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  SaliencyFiles files;
  SaliencyOptions options;
  const Command command{
      .name = "smalti saliency",
      .purpose =
          "Finds the object in photos or a video. With a folder or several inputs, each output is "
          "a folder,\nand gets <stem>.png. A video's output is a video (.mkv, .mp4, .y4m, or - for "
          "stdout) or a numbered\nsequence (maps/%05d.png).",
      .operands = {{"INPUT", "Photos (JPEG, PNG, WebP, TIFF), folders of photos, or videos",
                    files.inputs}},
      .options = {option_table(files), option_table(options)},
      .takes_device = true};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(files, saliency_files(files, options, context));
  });
}
