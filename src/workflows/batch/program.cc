#include "workflows/batch/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/option_types.h"
#include "smalti/error.h"
#include "workflows/batch/process.h"

namespace smalti::batch {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

ProgramOption read_option(const Json& json) {
  ProgramOption option{json.at("name"), json.at("flag"), json.at("required")};
  if (json.at("file") == "input") option.role = FileRole::kInput;
  if (json.at("file") == "output") option.role = FileRole::kOutput;
  json.at("choices").get_to(option.choices);
  if (const Json& range = json.at("range"); !range.is_null()) {
    option.range = {range.at("min"), range.at("max"), range.at("whole")};
  }
  return option;
}

Program describe(const std::string& command, const fs::path& path, const Context& context) {
  const Finished asked = run_process({path, "--help-json"}, context);
  const Json json = Json::parse(asked.out, nullptr, false);
  if (!json.is_object() || json.value("format", 0) != 1) {
    throw Error(fmt::format("{} does not describe itself: {}", path.string(),
                            asked.errors.empty() ? asked.ending : asked.errors));
  }
  Program program{command, path, json.at("version"), json.at("scores")};
  for (const Json& operand : json.at("operands")) {
    program.takes_input = true;
    program.last_operand_repeats = operand.at("many");
  }
  for (const Json& option : json.at("options")) program.options.push_back(read_option(option));
  return program;
}

/// So that it is neither an option nor, as "-", a standard stream.
std::string as_file(const std::string& path) { return path.starts_with('-') ? "./" + path : path; }

}  // namespace

void ProgramOption::check(const std::string& value) const {
  bool on = false;
  int whole = 0;
  double number = 0;
  if (flag) flag_option(name, "", on).set(value);
  if (range && range->whole) integer_option(name, "", whole, range->min, range->max).set(value);
  if (range && !range->whole) number_option(name, "", number, range->min, range->max).set(value);
  if (!choices.empty()) {
    std::vector<std::pair<std::string, int>> numbered;
    for (const std::string& choice : choices) numbered.emplace_back(choice, 0);
    choice_option(name, "", whole, numbered).set(value);
  }
}

const ProgramOption* Program::option(std::string_view name) const {
  const auto found = std::ranges::find(options, name, &ProgramOption::name);
  return found != options.end() ? &*found : nullptr;
}

Programs::Programs(const fs::path& folder, const Context& context) : context_(context) {
  constexpr std::string_view kPrefix = "smalti-";
  for (const fs::path& path : fs::directory_iterator(folder)) {
    std::string name = path.stem();
    std::ranges::replace(name, '-', ' ');
    if (!path.filename().native().starts_with(kPrefix)) continue;
    // A build leaves a note in place of a program whose libraries it lacks.
    if (!path.has_extension()) paths_[name.substr(kPrefix.size())] = path;
    if (path.extension() == ".missing") paths_.try_emplace(name.substr(kPrefix.size()), path);
  }
  for (const char* no_job : {"batch", "nuclei mpi", "view"}) paths_.erase(no_job);
}

const Program& Programs::find(const std::string& command, const Place& place) {
  if (!has(command)) {
    Words known;
    for (const auto& entry : paths_) known.push_back(entry.first);
    place.fail_unknown("command that a batch runs", command, known);
  }
  if (paths_[command].has_extension()) {
    place.fail(fmt::format("{0} was not built; 'smalti {0}' says what it needs", command));
  }
  if (!described_.contains(command)) {
    described_[command] = describe(command, paths_[command], context_);
  }
  return described_[command];
}

Words Call::files(FileRole role) const {
  Words paths = role == FileRole::kInput ? operands : Words();
  for (const auto& [name, value] : options) {
    if (program->option(name)->role == role) paths.push_back(value);
  }
  return paths;
}

Words Call::arguments() const {
  Words words;
  std::ranges::transform(operands, std::back_inserter(words), as_file);
  for (const auto& [name, value] : options) {
    const ProgramOption& option = *program->option(name);
    if (!option.flag) {
      words.push_back(
          fmt::format("--{}={}", name, option.role == FileRole::kNone ? value : as_file(value)));
    } else if (value == "true") {
      words.push_back("--" + name);
    }
  }
  return words;
}

Cells cells_of_summary(const std::string& json) {
  Cells cells;
  const Json summary = Json::parse(json, nullptr, false);
  if (!summary.is_object()) return cells;
  for (const auto& [name, value] : summary.items()) {
    if (value.is_number()) cells.emplace_back(name, value.dump());
    if (value.is_string() && name == "device") cells.emplace_back(name, value);
  }
  return cells;
}

}  // namespace smalti::batch
