#include "workflows/batch/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "smalti/error.h"
#include "workflows/batch/templates.h"

namespace smalti::batch {
namespace {

constexpr std::size_t kMostJobs = 100'000;
const Words kJobKeys{"command", "name", "input", "truth"};
const Words kScoreKeys{"command"};
/// The batch sets these itself.
const Words kReserved{"force", "json", "quiet", "record"};

bool has(const Words& words, const std::string& word) {
  return std::ranges::count(words, word) > 0;
}

const Setting* find(const std::vector<Setting>& settings, std::string_view key) {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  return found != settings.end() ? &*found : nullptr;
}

/// Those that are the program's options, checked against its description.
std::vector<Setting> options_of(const Program& program, const std::vector<Setting>& settings,
                                const Words& own_keys) {
  std::vector<Setting> options;
  for (const Setting& setting : settings) {
    if (has(own_keys, setting.key)) continue;
    if (has(kReserved, setting.key)) {
      setting.place.fail(
          fmt::format("{} is no key of a job; see 'smalti batch --help'", setting.key));
    }
    const ProgramOption* option = program.option(setting.key);
    if (option == nullptr) {
      Words known = own_keys;
      for (const ProgramOption& one : program.options) {
        if (!has(kReserved, one.name)) known.push_back(one.name);
      }
      setting.place.fail_unknown("key for " + program.command, setting.key, known);
    }
    for (const Words& value : setting.values) {
      if (value.size() > 1) setting.place.fail("only input takes a list within a list");
      try {
        option->check(value[0]);
      } catch (const InputError& error) {
        setting.place.fail(error.what());
      }
    }
    options.push_back(setting);
  }
  return options;
}

/// Turns one [[job]] into its jobs.
class Expander {
 public:
  Expander(const JobTable& table, std::size_t number, Programs& programs, Plan& plan)
      : table_(table),
        plan_(plan),
        input_(find(table.settings, "input")),
        truth_(find(table.settings, "truth")) {
    const Setting* name = find(table.settings, "name");
    name_ = name != nullptr ? name->word() : std::to_string(number);
    const Setting* command = find(table.settings, "command");
    if (command == nullptr) table.place.fail("the job has no command");
    program_ = &programs.find(command->word(), command->place);
    options_ = options_of(*program_, table.settings, kJobKeys);
    check_required();
    if (truth_ != nullptr && !program_->scores) {
      find_scorer(programs);
    } else if (!table.score.empty()) {
      table.score[0].place.fail("[job.score] is for a job that has an output and a truth");
    }
  }

  /// The first key varies slowest, and the inputs fastest.
  void expand() {
    std::vector<std::size_t> chosen(options_.size());
    for (bool more = true; more;) {
      add_inputs(chosen);
      more = false;
      for (std::size_t i = chosen.size(); i-- > 0 && !more;) {
        chosen[i] = (chosen[i] + 1) % options_[i].values.size();
        more = chosen[i] > 0;
      }
    }
  }

 private:
  [[noreturn]] void lacks(std::string_view key) const {
    table_.place.fail(fmt::format("{} needs the key {}", program_->command, key));
  }

  void check_required() const {
    for (const ProgramOption& option : program_->options) {
      if (option.required && find(options_, option.name) == nullptr) lacks(option.name);
    }
    if (program_->takes_input && input_ == nullptr) lacks("input");
    if (program_->scores && truth_ == nullptr) lacks("truth");
    for (const Setting* file : {input_, truth_}) {
      if (!program_->takes_input && file != nullptr) {
        file->place.fail(program_->command + " reads no file");
      }
    }
  }

  void find_scorer(Programs& programs) {
    if (find(options_, "output") == nullptr) lacks("output, to be scored against the truth");
    const Setting* named = find(table_.score, "command");
    const std::string usual = "score " + program_->command;
    if (named == nullptr && !programs.has(usual)) {
      truth_->place.fail(fmt::format(
          R"(there is no '{}'; name another, as in score.command = "score depth")", usual));
    }
    const Place& place = named != nullptr ? named->place : truth_->place;
    scorer_ = &programs.find(named != nullptr ? named->word() : usual, place);
    if (!scorer_->scores) place.fail(scorer_->command + " compares nothing");
    score_options_ = options_of(*scorer_, table_.score, kScoreKeys);
  }

  FileRole role(const Setting& setting) const { return program_->option(setting.key)->role; }

  void add_inputs(const std::vector<std::size_t>& chosen) {
    Cells options;
    Placeholders values;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      std::string value = options_[i].values[chosen[i]][0];
      options.emplace_back(options_[i].key, value);
      std::ranges::replace(value, '/', '_');
      if (role(options_[i]) == FileRole::kNone) values[options_[i].key] = value;
    }
    if (input_ == nullptr) return add_job({}, options, values);
    for (const Words& typed : input_->values) {
      if (typed.size() > 1 && !program_->last_operand_repeats) {
        input_->place.fail(program_->command + " reads one input at a time");
      }
      const std::string first = as_on_disk(fill_path(typed[0], values, input_->place));
      if (!matches_.contains(first)) {
        const bool wild = is_glob(first);
        if (wild) plan_.globs.merge(spellings_of(first));
        matches_[first] = wild ? glob_matches(first, input_->place) : Words{first};
      }
      for (const std::string& path : matches_[first]) {
        Placeholders own = values;
        add_input_placeholders(path, own);
        Words operands{path};
        for (std::size_t i = 1; i < typed.size(); ++i) {
          operands.push_back(one_path(typed[i], own, input_->place));
        }
        add_job(operands, options, own);
      }
    }
  }

  static std::string one_path(const std::string& typed, const Placeholders& values,
                              const Place& place) {
    if (typed.find('*') != typed.npos) {
      place.fail("only a job's first input may have a *; name this file after it, as with {stem}");
    }
    return as_on_disk(fill_path(typed, values, place));
  }

  void add_job(const Words& operands, const Cells& options, Placeholders values) {
    if (plan_.jobs.size() == kMostJobs) {
      table_.place.fail(fmt::format("the batch has more than {} jobs", kMostJobs));
    }
    Job job{table_.place, name_, {program_, operands, options}};
    std::string output;
    // Inputs first, since an output may be named after one.
    for (const FileRole turn : {FileRole::kInput, FileRole::kOutput}) {
      for (std::size_t i = 0; i < options_.size(); ++i) {
        if (role(options_[i]) != turn) continue;
        auto& [key, path] = job.call.options[i];
        path = one_path(path, values, options_[i].place);
        if (turn == FileRole::kInput) values[key] = stem_of(path);
        if (key == "output") output = path;
      }
    }
    const std::string truth =
        truth_ != nullptr ? one_path(truth_->word(), values, truth_->place) : "";
    if (scorer_ != nullptr) {
      job.score = {scorer_, {output, truth}};
      for (const Setting& setting : score_options_) {
        const bool file = scorer_->option(setting.key)->role != FileRole::kNone;
        job.score->options.emplace_back(
            setting.key, file ? one_path(setting.word(), values, setting.place) : setting.word());
      }
    } else if (truth_ != nullptr) {
      job.call.operands.push_back(truth);
    }
    plan_.jobs.push_back(std::move(job));
  }

  const JobTable& table_;
  Plan& plan_;
  const Setting* input_;
  const Setting* truth_;
  std::string name_;
  const Program* program_ = nullptr;
  const Program* scorer_ = nullptr;
  std::vector<Setting> options_;
  std::vector<Setting> score_options_;
  std::map<std::string, Words> matches_;
};

}  // namespace

Plan make_plan(const JobFile& file, Programs& programs) {
  Plan plan{.results = fill_path(file.results.word(), {}, file.results.place),
            .results_place = file.results.place};
  for (std::size_t i = 0; i < file.jobs.size(); ++i) {
    Expander(file.jobs[i], i + 1, programs, plan).expand();
  }
  return plan;
}

}  // namespace smalti::batch
