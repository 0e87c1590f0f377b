#include <fmt/format.h>

#include "command.h"
#include "smalti/atlas.h"

namespace smalti {
namespace {

Summary summarise(const AtlasBuild& build, const AtlasBuildReport& report) {
  Json subjects = Json::array();
  std::string text;
  int added = 0;
  for (const PreparedSubject& subject : report.subjects) {
    subjects.push_back({{"name", subject.name},
                        {"added", subject.added},
                        {"moved_mm", subject.moved},
                        {"coverage", subject.coverage},
                        {"similarity", or_null(subject.similarity)}});
    if (!subject.added) continue;
    if (added++ == 0) text += "moved, mm  coverage  similarity  subject\n";
    text += fmt::format("{:9.1f} {:8.0f}% {:>11}  {}\n", subject.moved, 100 * subject.coverage,
                        subject.similarity ? fmt::format("{:.2f}", *subject.similarity) : "none",
                        subject.name);
  }
  text += fmt::format("Added {} in {:.1f} s; {} now has {}.\n", added, report.seconds, build.output,
                      report.subjects.size());
  if (!report.space_folder.empty()) {
    text += fmt::format("Look at alignment.png in each subject's folder, and at {}/*.png.\n",
                        report.space_folder);
  }
  const Json json{{"output", build.output},
                  {"subjects", subjects},
                  {"failures", report.failures},
                  {"warnings", report.warnings},
                  {"seconds", report.seconds}};
  return {.json = json,
          .text = text,
          .warnings = report.warnings,
          .failures = report.failures,
          .kept = {build.output}};
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  AtlasBuild build;
  const Command command{
      .name = "smalti atlas build",
      .purpose = "Prepares an atlas once, or adds subjects to one, for 'smalti synth --atlas'.",
      .operands = {{"SUBJECTS", "A folder with a folder for each subject, or a CSV list",
                    build.subjects}},
      .options = {option_table(build)},
      .required = {"output"}};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(build, build_atlas(build, context));
  });
}
