#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "command.h"
#include "ranks.h"
#include "smalti/error.h"
#include "statistics_summary.h"
#include "workflows/cluster/agreement.h"
#include "workflows/nuclei/folder_job.h"
#include "workflows/nuclei_results/result_sink.h"

namespace smalti {
namespace {

void add_outputs(const NucleiFiles& files, Summary& summary) {
  const std::vector<std::string> paths = paths_of(files.results);
  summary.json["outputs"] = paths;
  summary.json["warnings"] = summary.warnings;
  if (!paths.empty()) summary.text += fmt::format("Wrote {}.\n", fmt::join(paths, ", "));
}

void add_ranks(const std::vector<nuclei::RankReport>& ranks, Summary& summary) {
  if (ranks.empty()) return;
  std::set<std::string> hosts;
  int threads = 0;
  for (const nuclei::RankReport& rank : ranks) {
    hosts.insert(rank.host);
    threads += rank.threads;
    summary.json["ranks"].push_back({{"host", rank.host},
                                     {"device", rank.device},
                                     {"threads", rank.threads},
                                     {"tiles", rank.tiles},
                                     {"bands", rank.bands},
                                     {"processor_seconds",
                                      {{"search", rank.seconds.search},
                                       {"competition", rank.seconds.competition},
                                       {"formatting", rank.seconds.formatting},
                                       {"writing", rank.seconds.writing},
                                       {"all", rank.seconds.all}}},
                                     {"bytes_sent",
                                      {{"candidates", rank.bytes.candidates},
                                       {"borders", rank.bytes.borders},
                                       {"finished_tiles", rank.bytes.finished_tiles},
                                       {"results", rank.bytes.results},
                                       {"all", rank.bytes.all}}},
                                     {"peak_memory", rank.peak_memory}});
  }
  summary.text += fmt::format("  shared    by {} ranks with {} threads in all, on {} host{}\n",
                              ranks.size(), threads, hosts.size(), hosts.size() == 1 ? "" : "s");
}

Summary describe(const NucleiFiles& files, const NucleiReport& report,
                 const std::vector<nuclei::RankReport>& ranks = {}) {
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
      "  searched  {:.3g} mm^2 in {:.2f} s on {}; {} tiles{}\n",
      files.slide, report.format, report.width, report.height, report.mpp, report.tissue_area,
      report.seconds, report.device, report.tiles,
      report.resumed_tiles > 0 ? fmt::format(", {} from an earlier run", report.resumed_tiles)
                               : "");
  add_ranks(ranks, summary);
  summary.text +=
      fmt::format("  settled   iteration {}, the last, changed {:.2f}% of the ellipses\n",
                  report.summary.iterations, 100 * report.summary.last_change);
  add_statistics(report.statistics, files.results.grade, summary);
  add_outputs(files, summary);
  return summary;
}

Summary describe(const NucleiFiles& files, const nuclei::FolderReport& report) {
  Summary summary{.json = {{"slides", Json::array()}}, .failures = report.failures};
  for (const nuclei::FolderReport::Slide& slide : report.slides) {
    const std::string& path = slide.files.slide;
    Summary one = describe(slide.files, slide.report);
    Json& entry = summary.json["slides"].emplace_back(
        Json{{"slide", path}, {"from_earlier_run", slide.earlier}});
    entry.update(one.json);
    if (slide.earlier)
      std::ranges::copy(paths_of(slide.files.results), std::back_inserter(summary.kept));
    const auto about = [&](const std::string& text) { return fmt::format("{}: {}", path, text); };
    std::ranges::transform(one.warnings, std::back_inserter(summary.warnings), about);
    std::ranges::transform(one.failures, std::back_inserter(summary.failures), about);
    const NucleiStatistics& found = slide.report.statistics;
    summary.text += fmt::format(
        "{}: {} nuclei in {:.3g} mm^2{}{}{}\n", path, found.nuclei, slide.report.tissue_area,
        found.sizes ? fmt::format(", median {:.1f} um^2", found.sizes->median) : "",
        found.grade ? fmt::format(", grade {} by nuclear size alone", found.grade->grade) : "",
        slide.earlier ? ", from an earlier run" : "");
  }
  summary.json["failures"] = summary.failures;
  summary.json["skipped"] = report.skipped;
  summary.json["seconds"] = report.seconds;
  if (!report.skipped.empty()) {
    summary.text += fmt::format("Skipped {} with no slide's name, such as {}.\n",
                                report.skipped.size(), report.skipped.front());
  }
  summary.text += fmt::format("{} of {} slides are done, in {:.2f} s.\n", report.slides.size(),
                              report.slides.size() + report.failures.size(), report.seconds);
  add_outputs(files, summary);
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
  add_outputs(files, summary);
  return summary;
}

struct Job {
  NucleiFiles files;
  NucleiOptions options;
  nuclei::FolderOptions folder;
  std::set<std::string> given;
};

/// Those that were given.
std::vector<std::string> detection_options_of(Job& job, const Context& context) {
  std::vector<std::string> names;
  if (job.given.contains("mpp")) names.emplace_back("--mpp");
  for (const Option& option : option_table(job.options)) {
    if (job.given.contains(option.name)) names.push_back(fmt::format("--{}", option.name));
  }
  if (context.device != "cpu") names.emplace_back("--device");
  return names;
}

Summary run(Job& job, cluster::Team& team, const Context& context) {
  const NucleiFiles& files = job.files;
  bool is_folder = false;
  std::optional<Summary> converted;
  team.together(context, [&](const Context& shared) {
    is_folder = nuclei::is_slide_folder(files);
    const bool is_result = !is_folder && is_nuclei_result(files.slide);
    if (team.size() > 1) {
      std::vector<std::string> facts = nuclei::facts_of(files, job.options);
      facts.push_back(is_folder ? "a folder of slides" : is_result ? "a result" : "no folder");
      facts.push_back(is_folder ? files.slide : "");
      facts.push_back(fmt::format("--format '{}'", job.folder.format));
      cluster::require_same_facts(team, facts);
    }
    if (!is_folder && !job.folder.format.empty()) {
      throw InputError("--format is for a folder of slides; here the output's extension picks it");
    }
    if (is_result) {
      converted =
          team.leads() ? convert(files, detection_options_of(job, context), shared) : Summary();
    } else if (paths_of(files.results).empty()) {
      throw InputError(fmt::format("--output is required: {}",
                                   is_folder
                                       ? "a folder for the results, or a file for one DICOM slide's"
                                       : "a .csv, .geojson, .geojson.gz or .sqlite"));
    }
  });
  if (converted) return *converted;
  if (is_folder) return describe(files, run_folder(team, files, job.folder, job.options, context));
  const nuclei::SlideReport report = nuclei::run_slide(team, files, job.options, context);
  Summary summary = describe(files, report, report.ranks);
  summary.json["prepare_seconds"] = report.prepare_seconds;
  summary.json["finish_seconds"] = report.finish_seconds;
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  Job job;
  Ranks ranks(argv);
  const Command command{
      .name = "smalti nuclei",
      .purpose =
          "Finds every nucleus of an H&E slide or picture, as an ellipse. After an interruption, "
          "the same\ncommand goes on where it stopped. Under mpirun or srun, the ranks share the "
          "work. For a folder of\nslides, each output is a folder. For research, not for "
          "diagnosis.",
      .operands = {{"SLIDE",
                    "A slide, a plain image, a folder of them, or a .sqlite result to convert or "
                    "grade",
                    job.files.slide}},
      .options = {option_table(job.files), option_table(job.folder), option_table(job.options)},
      .takes_device = true,
      .given = &job.given,
      .company = &ranks};
  return command.run(argc, argv,
                     [&](const Context& context) { return run(job, ranks.team(), context); });
}
