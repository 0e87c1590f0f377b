#include "command.h"
#include "smalti/atlas.h"

namespace smalti {
namespace {

Summary summarise(const AtlasStudyReport& report) {
  Json cells = Json::array();
  for (const StudyCell& cell : report.cells) {
    Json scores = Json::object();
    for (const StudyScore& score : cell.scores) {
      Json values = Json::array();
      for (const std::optional<double>& value : score.values) values.push_back(or_null(value));
      scores[score.name] = {
          {"mean", or_null(score.mean)}, {"sd", or_null(score.deviation)}, {"values", values}};
    }
    cells.push_back({{"atlases", cell.atlases},
                     {"search", cell.search.empty() ? Json() : Json(cell.search)},
                     {"scores", scores}});
  }
  const Json json{{"targets", report.targets},
                  {"cells", cells},
                  {"warnings", report.warnings},
                  {"seconds", report.seconds}};
  return {json, report.table, report.warnings};
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  AtlasStudy study;
  SynthesisOptions options;
  const Command command{
      .name = "smalti atlas evaluate",
      .purpose =
          "Synthesises each subject from the others, for several numbers of subjects and sizes of "
          "search, and scores the results.",
      .operands = {{"ATLAS", "A folder of subjects, a CSV list of them, or a prepared atlas",
                    study.atlas}},
      .options = {option_table(study, options)},
      .takes_device = true};
  return command.run(argc, argv, [&](const Context& context) {
    return summarise(evaluate_atlas(study, options, context));
  });
}
