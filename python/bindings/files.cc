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

/// A file's name need not be UTF-8, so texts cross as os.fsencode() and os.fsdecode() have them.
std::string encoded(nb::handle text) {
  const nb::bytes bytes = nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(text.ptr()));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

OptionTexts encoded_options(const nb::dict& options) {
  OptionTexts texts;
  for (const auto [name, value] : options) texts[encoded(name)] = encoded(value);
  return texts;
}

nb::object decoded(const std::string& text) {
  nb::object object = nb::steal(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
  if (!object.is_valid()) throw nb::python_error();
  return object;
}

nb::list decoded(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(decoded(text));
  return list;
}

OptionTable synthesis_table(SynthesisFiles& files, SynthesisOptions& options) {
  OptionTable table = option_table(files);
  for (Option& option : option_table(options)) table.push_back(std::move(option));
  return table;
}

nb::dict synthesize_to_files(const nb::list& targets, const nb::dict& texts) {
  if (targets.empty()) throw InputError("a target is needed");
  SynthesisFiles files{.target = encoded(targets[0])};
  for (std::size_t i = 1; i < targets.size(); ++i)
    files.more_targets.push_back(encoded(targets[i]));
  SynthesisOptions options;
  SynthesisReport report;
  run(synthesis_table(files, options), encoded_options(texts),
      [&](const Context& context) { report = synthesize_files(files, options, context); });

  nb::list subjects;
  for (const SubjectReport& subject : report.subjects) {
    subjects.append(nb::make_tuple(decoded(subject.name), subject.similarity, subject.resemblance,
                                   subject.coverage,
                                   subject.failure ? decoded(*subject.failure) : nb::none()));
  }
  nb::dict fields;
  fields["subjects"] = subjects;
  fields["registrations"] = report.registrations;
  fields["search"] = report.synthesis.search;
  fields["patch"] = report.synthesis.patch;
  fields["labels"] = report.labels;
  fields["device"] = report.synthesis.device;
  fields["seconds"] = report.seconds;
  fields["warnings"] = decoded(report.warnings);
  return fields;
}

nb::dict build(const nb::str& given, const nb::dict& texts) {
  AtlasBuild request{encoded(given)};
  AtlasBuildReport report;
  run(option_table(request), encoded_options(texts),
      [&](const Context& context) { report = build_atlas(request, context); });

  nb::list subjects;
  for (const PreparedSubject& subject : report.subjects) {
    subjects.append(nb::make_tuple(subject.name, subject.added, subject.moved, subject.coverage,
                                   subject.similarity));
  }
  nb::dict fields;
  fields["subjects"] = subjects;
  fields["failures"] = decoded(report.failures);
  fields["warnings"] = decoded(report.warnings);
  return fields;
}

nb::dict evaluate(const nb::str& atlas, const nb::dict& texts) {
  AtlasStudy study{encoded(atlas)};
  SynthesisOptions options;
  AtlasStudyReport report;
  run(option_table(study, options), encoded_options(texts),
      [&](const Context& context) { report = evaluate_atlas(study, options, context); });

  nb::list cells;
  for (const StudyCell& cell : report.cells) {
    nb::dict scores;
    for (const StudyScore& score : cell.scores)
      scores[score.name.c_str()] = nb::make_tuple(score.mean, score.deviation, score.values);
    cells.append(nb::make_tuple(cell.atlases, cell.search, scores));
  }
  nb::dict fields;
  fields["targets"] = decoded(report.targets);
  fields["cells"] = cells;
  fields["table"] = report.table;
  fields["warnings"] = decoded(report.warnings);
  return fields;
}

nb::tuple read(const nb::str& given) {
  const std::string path = encoded(given);
  Volume volume = [&] {
    const nb::gil_scoped_release release;  // Reading cannot be cancelled, so it needs no thread.
    return read_volume(path);
  }();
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
