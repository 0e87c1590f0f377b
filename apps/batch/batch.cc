#include "workflows/batch/batch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <clocale>

#include "command.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

/// As a shell would need it.
std::string quoted(const std::string& word) {
  if (word.find_first_of(" !\"#$&'()*;<>?[\\]^`{|}~\t\n") == word.npos) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

Summary summarise(const batch::BatchReport& report, const fs::path& folder, bool dry_run) {
  const auto failed = static_cast<int>(report.failures.size());
  const int ran = report.jobs - report.skipped - failed;
  const std::string results = folder / report.results;
  Summary summary{.json = {{"jobs", report.jobs},
                           {dry_run ? "waiting" : "ran", ran},
                           {"skipped", report.skipped},
                           {"failed", failed},
                           {"results", results},
                           {"failures", report.failures},
                           {"warnings", report.warnings},
                           {"seconds", report.seconds}},
                  .warnings = report.warnings,
                  .failures = report.failures};
  if (dry_run) summary.json["calls"] = report.calls;
  for (const std::vector<std::string>& call : report.calls) {
    summary.text += "smalti " + call.front();
    for (std::size_t i = 1; i < call.size(); ++i)
      summary.text += fmt::format(" {}", quoted(call[i]));
    summary.text += '\n';
  }
  summary.text +=
      fmt::format("Jobs: {} {}, {} done before, {} {}.\n", ran, dry_run ? "to run" : "run",
                  report.skipped, failed, dry_run ? "refused" : "failed");
  if (!dry_run) summary.text += fmt::format("Wrote {} in {:.2f} s.\n", results, report.seconds);
  return summary;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  // So that a glob's ? stands for a letter, and not for one of its bytes.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::string jobs;
  batch::BatchOptions options;
  const Command command{
      .name = "smalti batch",
      .purpose =
          "Runs a saved list of jobs, and writes one CSV of their options, times and scores. It "
          "skips what\nis done, goes on past a job that fails, and records how each result was "
          "made.",
      .operands = {{"JOBS", "A TOML file with a [[job]] table for each; paths are from its folder",
                    jobs}},
      .options = {option_table(options)}};
  return command.run(argc, argv, [&](const Context& context) {
    const fs::path path = jobs;
    std::error_code error;
    if (!fs::is_regular_file(path, error)) throw InputError(jobs + " is not a file");
    const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
    fs::current_path(path.parent_path() / ".");
    return summarise(run_batch(path.filename(), programs, options, context), path.parent_path(),
                     options.dry_run);
  });
}
