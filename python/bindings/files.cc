// The extension `_files`: the workflows that need the file libraries.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding.h"
#include "smalti/atlas.h"
#include "smalti/error.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"
#include "volumes.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

OptionTable synthesis_table(SynthesisFiles& files, SynthesisOptions& options) {
  OptionTable table = option_table(files);
  for (Option& option : option_table(options)) table.push_back(std::move(option));
  return table;
}

nb::dict synthesize_to_files(const std::vector<std::string>& targets, const OptionTexts& texts) {
  if (targets.empty()) throw InputError("a target is needed");
  SynthesisFiles files{.target = targets[0], .more_targets = {targets.begin() + 1, targets.end()}};
  SynthesisOptions options;
  SynthesisReport report;
  run(synthesis_table(files, options), texts,
      [&](const Context& context) { report = synthesize_files(files, options, context); });

  nb::list subjects;
  for (const SubjectReport& subject : report.subjects) {
    subjects.append(nb::make_tuple(subject.name, subject.similarity, subject.resemblance,
                                   subject.coverage, subject.failure));
  }
  nb::dict fields;
  fields["subjects"] = subjects;
  fields["registrations"] = report.registrations;
  fields["search"] = report.synthesis.search;
  fields["patch"] = report.synthesis.patch;
  fields["labels"] = report.labels;
  fields["device"] = report.synthesis.device;
  fields["seconds"] = report.seconds;
  fields["warnings"] = report.warnings;
  return fields;
}

nb::dict build(const std::string& given, const OptionTexts& texts) {
  AtlasBuild request{given};
  AtlasBuildReport report;
  run(option_table(request), texts,
      [&](const Context& context) { report = build_atlas(request, context); });

  nb::list subjects;
  for (const PreparedSubject& subject : report.subjects) {
    subjects.append(nb::make_tuple(subject.name, subject.added, subject.moved, subject.coverage,
                                   subject.similarity));
  }
  nb::dict fields;
  fields["subjects"] = subjects;
  fields["failures"] = report.failures;
  fields["warnings"] = report.warnings;
  return fields;
}

nb::dict evaluate(const std::string& atlas, const OptionTexts& texts) {
  AtlasStudy study{atlas};
  SynthesisOptions options;
  AtlasStudyReport report;
  run(option_table(study, options), texts,
      [&](const Context& context) { report = evaluate_atlas(study, options, context); });

  nb::list cells;
  for (const StudyCell& cell : report.cells) {
    nb::dict scores;
    for (const StudyScore& score : cell.scores)
      scores[score.name.c_str()] = nb::make_tuple(score.mean, score.deviation, score.values);
    cells.append(nb::make_tuple(cell.atlases, cell.search, scores));
  }
  nb::dict fields;
  fields["targets"] = report.targets;
  fields["cells"] = cells;
  fields["table"] = report.table;
  fields["warnings"] = report.warnings;
  return fields;
}

nb::tuple read(const std::string& path) {
  Volume volume;
  run({}, {}, [&](const Context&) { volume = read_volume(path); });
  return nb::make_tuple(to_array(volume.voxels, volume.grid.size), volume.grid.to_world.rows);
}

}  // namespace
}  // namespace smalti::python

NB_MODULE(_files, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  using namespace smalti;
  python::translate_errors();
  SynthesisFiles files;
  SynthesisOptions options;
  AtlasBuild build;
  AtlasStudy study;
  module.def("synthesize", python::synthesize_to_files);
  module.def("build", python::build);
  module.def("evaluate", python::evaluate);
  module.def("read", python::read);
  module.attr("options") = std::map<std::string, std::string>{
      {"synthesize_files", python::describe(python::synthesis_table(files, options))},
      {"build_atlas", python::describe(option_table(build))},
      {"evaluate_atlas", python::describe(option_table(study, options))}};
}
