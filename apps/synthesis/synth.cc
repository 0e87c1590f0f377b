#include <fmt/format.h>
#include <fmt/ranges.h>

#include "command.h"
#include "methods/synthesis/options.h"
#include "smalti/synthesis_files.h"

namespace smalti {
namespace {

Summary summarise(const SynthesisFiles& files, const SynthesisReport& report) {
  const SynthesisSummary& match = report.synthesis;
  Json subjects = Json::array();
  int voters = 0;
  for (const SubjectReport& subject : report.subjects) {
    if (!subject.failure) ++voters;
    subjects.push_back({{"name", subject.name},
                        {"voted", !subject.failure},
                        {"similarity", subject.similarity},
                        {"resemblance", subject.resemblance},
                        {"coverage", subject.coverage},
                        {"failure", or_null(subject.failure)}});
  }
  const Json json{{"output", files.output},
                  {"mu_map", files.mu_map.file.empty() ? Json() : Json(files.mu_map.file)},
                  {"kind", synthesis::kind_name(report.kind)},
                  {"size", report.size},
                  {"search", match.search},
                  {"patch", match.patch},
                  {"sigma", or_null(match.sigma)},
                  {"voxels", match.voxels},
                  {"unmatched", match.unmatched},
                  {"comparisons", match.comparisons},
                  {"background", report.background},
                  {"labels", report.labels},
                  {"atlases", voters},
                  {"subjects", subjects},
                  {"registrations", report.registrations},
                  {"warnings", report.warnings},
                  {"device", match.device},
                  {"preparation_seconds", report.preparation_seconds},
                  {"synthesis_seconds", match.seconds},
                  {"gpu_kernel_seconds", or_null(match.kernel_seconds)},
                  {"seconds", report.seconds}};

  std::string text = fmt::format(
      "Wrote {} in {:.2f} s: {:.2f} s preparing, {:.2f} s matching on {}.\n"
      "{} of {} subjects voted on {} voxels, with search {} and patch {}.\n",
      files.output, report.seconds, report.preparation_seconds, match.seconds, match.device, voters,
      report.subjects.size(), match.voxels, fmt::join(match.search, "x"),
      fmt::join(match.patch, "x"));
  if (match.sigma) {
    text += fmt::format("With sigma {:.3g}, {} voxels had no match and were filled in.\n",
                        *match.sigma, match.unmatched);
  }
  if (const MuMap& map = files.mu_map; !map.file.empty()) {
    text += fmt::format("{} is attenuation at 511 keV, per cm, for CTs taken at {} kVp.\n",
                        map.file, map.attenuation.kvp);
  }
  if (!files.probabilities.empty()) {
    text += fmt::format("The probabilities are of labels {}.\n", fmt::join(report.labels, ", "));
  }
  return {json, text, report.warnings};
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  SynthesisFiles files;
  SynthesisOptions options;
  std::vector<std::string> targets;
  const Command command{
      .name = "smalti synth",
      .purpose =
          "Makes a CT, another MR contrast or labels from an MR scan and an atlas. For research, "
          "not diagnosis.",
      .operands = {{"TARGET",
                    "The scan: DICOM, NIfTI, NRRD or MetaImage; one for each name in --from",
                    targets}},
      .options = {option_table(files), option_table(options)},
      .required = {"atlas", "output"},
      .takes_device = true};
  return command.run(argc, argv, [&](const Context& context) {
    files.target = targets[0];
    files.more_targets.assign(targets.begin() + 1, targets.end());
    return summarise(files, synthesize_files(files, options, context));
  });
}
