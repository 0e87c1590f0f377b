#include "workflows/batch/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "core/execution.h"
#include "core/option_types.h"
#include "io/output_file.h"
#include "smalti/error.h"
#include "workflows/batch/journal.h"
#include "workflows/batch/table.h"

namespace smalti::batch {
namespace {

namespace fs = std::filesystem;

/// A command's stderr in one line, without its name.
std::string message_of(const Finished& finished, const Program& program) {
  const std::string own = fmt::format("smalti {}: ", program.command);
  std::string message;
  std::istringstream lines(finished.errors);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(own)) line.erase(0, own.size());
    if (!line.empty()) message += (message.empty() ? "" : " | ") + line;
  }
  const bool explained = finished.errors.find(own) != std::string::npos;
  if (finished.ending.empty() || explained) return message;
  return fmt::format("{}{}it ended with {}", message, message.empty() ? "" : " | ",
                     finished.ending);
}

void add_cells(const Cells& cells, const Call& call, bool is_the_job, Outcome& outcome) {
  for (const auto& [name, value] : cells) {
    if (name == "message") {
      outcome.message += (outcome.message.empty() || value.empty() ? "" : " | ") + value;
    } else if (name == "device") {
      outcome.measured.emplace_back("ran_on", value);
    } else if (name == "wall") {
      if (is_the_job) outcome.measured.emplace_back("seconds", value);
    } else if (call.program->scores) {
      outcome.scores.emplace_back("score." + name, value);
    } else {
      outcome.measured.emplace_back("result." + name, value);
    }
  }
}

class Runner {
 public:
  Runner(const fs::path& job_file, const Plan& plan, const BatchOptions& options,
         const Context& context)
      : plan_(plan),
        options_(options),
        context_(context),
        journal_(job_file, !options.dry_run, context),
        outcomes_(plan.jobs.size()),
        report_{.jobs = static_cast<int>(plan.jobs.size()), .results = plan.results} {}

  BatchReport run() {
    may_replace({plan_.results});
    Progress progress(context_, "jobs", plan_.jobs.size());
    // Earlier results first, so that the CSV of an interrupted run has them all.
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      throw_if_cancelled(context_);
      if (do_job(plan_.jobs[i], outcomes_[i], false)) ++report_.skipped;
    }
    progress.advance(report_.skipped);
    write_results();
    try {
      for (std::size_t i = 0; i < outcomes_.size(); ++i) {
        if (outcomes_[i].status == Status::kDone) continue;
        attempt(plan_.jobs[i], outcomes_[i]);
        // At most a twentieth of the time goes to the CSV.
        if (since_written_.seconds() > 20 * writing_seconds_) write_results();
        progress.advance();
      }
    } catch (const Cancelled&) {
      write_results();
      journal_.confirm();
      throw;
    }
    journal_.confirm();
    write_results();
    return report_;
  }

 private:
  void attempt(const Job& job, Outcome& outcome) {
    const std::string label = fmt::format(
        "job {}{}", job.name, job.call.operands.empty() ? "" : ", " + job.call.operands.front());
    try {
      do_job(job, outcome, true);
      if (!outcome.message.empty()) report_.warnings.push_back(label + ": " + outcome.message);
    } catch (const InputError& error) {
      outcome.status = Status::kFailed;
      outcome.message = error.what();
      report_.failures.push_back(label + ": " + outcome.message);
    }
  }

  /// Whether it is done and scored. Unless `starting`, it only looks at what was done earlier.
  bool do_job(const Job& job, Outcome& outcome, bool starting) {
    outcome = {};
    const std::optional<Done> made = result_of(job.call, starting);
    if (!made) return false;
    add_cells(made->cells, job.call, true, outcome);
    if (job.score) {
      const std::string leftover = journal_.leftover(job.score->operands.front(), *made);
      if (!leftover.empty() && !starting) return false;
      if (!leftover.empty()) {
        throw InputError(fmt::format(
            "{} is left from a run with other inputs or options, and would be scored too; delete "
            "it, and any others like it",
            leftover));
      }
      const std::optional<Done> scored = result_of(*job.score, starting);
      if (!scored) return false;
      add_cells(scored->cells, *job.score, false, outcome);
    }
    outcome.status = Status::kDone;
    return true;
  }

  /// Throws InputError if the call fails. Nothing if it has not been made.
  std::optional<Done> result_of(const Call& call, bool starting) {
    const std::string key = journal_.key_of(call);
    if (const Done* done = journal_.find_done(key)) return *done;
    if (!starting) return std::nullopt;
    const Words outputs = call.files(FileRole::kOutput);
    const bool replacing = may_replace(outputs);
    Words arguments = call.arguments();
    if (options_.dry_run) {
      arguments.insert(arguments.begin(), call.program->command);
      report_.calls.push_back(arguments);
      return std::nullopt;
    }
    arguments.insert(arguments.begin(), {call.program->path, "--json"});
    if (call.program->option("record") != nullptr) arguments.emplace_back("--record");
    if (replacing && call.program->option("force") != nullptr) arguments.emplace_back("--force");
    if (context_.threads > 0 && std::ranges::count(call.options, "threads", &Cell::first) == 0) {
      arguments.push_back(fmt::format("--threads={}", context_.threads));
    }
    OutputFiles folders(false, {});
    for (const std::string& output : outputs) {
      folders.make_folder(fs::path(record::journal_name(output)).parent_path());
    }
    const Finished finished = run_process(arguments, context_, journal_.hand_over(call));
    const std::string message = message_of(finished, *call.program);
    if (!finished.ending.empty()) {
      journal_.read_on();
      throw InputError(message);
    }
    Cells cells = cells_of_summary(finished.out);
    cells.insert(cells.begin(),
                 {{"wall", fmt::format("{:.3f}", finished.seconds)}, {"message", message}});
    return journal_.finish(key, call, cells);
  }

  /// Whether there is anything to replace. Throws InputError if that needs --force.
  bool may_replace(const Words& outputs) {
    bool any = options_.force;
    for (const std::string& output : options_.force ? Words() : outputs) {
      for (const fs::path& file : record::files_named_by(output)) {
        any = true;
        if (journal_.made(file)) continue;
        throw InputError(fmt::format(
            "{} is in the way: this batch did not make it, or it has changed since; move it, or "
            "use --force",
            file.string()));
      }
    }
    return any;
  }

  void write_results() {
    if (options_.dry_run) return;
    const Stopwatch stopwatch;
    const std::string text = results_csv(plan_.jobs, outcomes_);
    const fs::path path = plan_.results;
    if (record::checksum_of_file(path, {}) == record::checksum_of_bytes({text})) return;
    OutputFiles files(may_replace({path}), {});
    files.make_folder(path.parent_path());
    files.declare(path);
    FileWriter file(files.stage(path));
    file.write(text.data(), text.size());
    file.close();
    journal_.will_make(path, text);
    files.commit();
    writing_seconds_ = stopwatch.seconds();
    since_written_ = {};
  }

  using Cell = Cells::value_type;

  const Plan& plan_;
  const BatchOptions& options_;
  const Context& context_;
  Journal journal_;
  std::vector<Outcome> outcomes_;
  BatchReport report_;
  Stopwatch since_written_;
  double writing_seconds_ = 0;
};

}  // namespace

OptionTable option_table(BatchOptions& options) {
  return {
      flag_option("force", "Also replace outputs that this batch did not make", options.force),
      flag_option("dry-run", "List the commands that would run, and change nothing",
                  options.dry_run),
  };
}

BatchReport run_batch(const fs::path& job_file, const fs::path& programs,
                      const BatchOptions& options, const Context& context) {
  const Stopwatch stopwatch;
  Programs commands(programs, context);
  const Plan plan = make_plan(read_job_file(job_file), commands);
  refuse_conflicts(plan);
  BatchReport report = Runner(job_file, plan, options, context).run();
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace smalti::batch
