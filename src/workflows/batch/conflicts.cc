#include <fmt/format.h>
#include <fnmatch.h>

#include <filesystem>
#include <map>

#include "io/number_pattern.h"
#include "io/record/checksum.h"
#include "smalti/volume_file.h"
#include "workflows/batch/plan.h"

namespace smalti::batch {
namespace {

namespace fs = std::filesystem;

struct Use {
  std::string path;  ///< As it was given.
  const Place* place;
};

/// By the one spelling that each place on the disk has.
using Uses = std::map<fs::path, Use>;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return record::journal_name(error ? fs::absolute(path) : real);
}

/// The use of this path or of a folder above it.
const Use* at_or_above(const Uses& uses, fs::path path) {
  for (;; path = path.parent_path()) {
    if (const auto found = uses.find(path); found != uses.end()) return &found->second;
    if (!path.has_relative_path()) return nullptr;
  }
}

/// Hands `clash` each output that is a numbered sequence, with each use of a name in it.
void check_sequences(const Uses& outputs, const Uses& uses,
                     void (*clash)(const Use& output, const Use& other)) {
  std::multimap<fs::path, std::pair<NumberPattern, const Use*>> by_folder;
  for (const auto& [path, use] : outputs) {
    if (const auto pattern = NumberPattern::parse(path)) {
      by_folder.emplace(path.parent_path(), std::pair(*pattern, &use));
    }
  }
  for (const auto& [path, use] : uses) {
    for (auto [one, end] = by_folder.equal_range(path.parent_path()); one != end; ++one) {
      if (one->second.first.number_in(path.filename().native())) clash(*one->second.second, use);
    }
  }
}

void refuse_outputs(const Use& output, const Use& other) {
  if (output.place->line == other.place->line) {
    output.place->fail(fmt::format(
        "{} would be written twice; give each output its own name, with {{stem}} or {{parent}} "
        "for the input and {{KEY}} for each key that has a list",
        output.path));
  }
  output.place->fail(fmt::format("the output {} clashes with the output {} of line {}", output.path,
                                 other.path, other.place->line));
}

void refuse_input(const Use& output, const Use& input) {
  output.place->fail(fmt::format("the output {} is, holds or lies in the input {} of line {}",
                                 output.path, input.path, input.place->line));
}

/// By the part of their paths that has no wildcard, so that an output meets only those above it.
using Globs = std::multimap<fs::path, std::string>;

Globs by_root(const std::set<std::string>& globs) {
  Globs rooted;
  for (const std::string& glob : globs) {
    const std::string pattern = record::journal_name(glob);
    rooted.emplace(fs::path(pattern.substr(0, pattern.find_first_of("*?["))).parent_path(), glob);
  }
  return rooted;
}

void refuse_matches(const Use& output, const Globs& globs) {
  const fs::path whole = record::journal_name(output.path);
  for (fs::path root = whole; root.has_relative_path();) {
    root = root.parent_path();
    for (auto [one, end] = globs.equal_range(root); one != end; ++one) {
      const std::string& glob = one->second;
      const std::string pattern = record::journal_name(glob);
      const fs::path path =
          glob.ends_with('/') && whole.has_extension() ? whole.parent_path() : whole;
      if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) ==
          0) {
        output.place->fail(fmt::format("the output {} would be an input next time: it matches {}",
                                       output.path, glob));
      }
    }
  }
}

Uses inputs_of(const Plan& plan, const Place& file) {
  Uses inputs{{resolved(file.file), {file.file, &file}}};
  std::set<std::string> seen;
  for (const Job& job : plan.jobs) {
    Words paths = job.call.files(FileRole::kInput);
    const Words scored = job.score ? job.score->files(FileRole::kInput) : Words();
    if (job.score) paths.insert(paths.end(), scored.begin() + 1, scored.end());
    for (const std::string& path : paths) {
      if (!seen.insert(path).second) continue;
      const fs::path named = without_series(path);
      inputs.try_emplace(resolved(named), Use{path, &job.place});
      // A folder's files may be links to elsewhere.
      for (const fs::path& one : record::files_named_by(named)) {
        inputs.try_emplace(resolved(one), Use{one, &job.place});
      }
    }
  }
  return inputs;
}

}  // namespace

void refuse_conflicts(const Plan& plan) {
  Uses outputs{{resolved(plan.results), {plan.results, &plan.results_place}}};
  for (const Job& job : plan.jobs) {
    for (const std::string& path : job.call.files(FileRole::kOutput)) {
      const Use use{path, &job.place};
      const auto [first, is_new] = outputs.emplace(resolved(path), use);
      if (!is_new) refuse_outputs(use, first->second);
    }
  }
  const Uses inputs = inputs_of(plan, plan.results_place);
  const Globs globs = by_root(plan.globs);
  for (const auto& [path, output] : outputs) {
    const Use* folder = at_or_above(outputs, path.parent_path());
    if (folder != nullptr && folder->place != output.place) refuse_outputs(output, *folder);
    if (const Use* input = at_or_above(inputs, path)) refuse_input(output, *input);
    refuse_matches(output, globs);
  }
  for (const auto& [path, input] : inputs) {
    if (const Use* output = at_or_above(outputs, path)) refuse_input(*output, input);
  }
  check_sequences(outputs, outputs, refuse_outputs);
  check_sequences(outputs, inputs, refuse_input);
}

}  // namespace smalti::batch
