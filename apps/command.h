// What all commands share: parsing, --threads, --json, --quiet, progress, Ctrl-C and exit statuses.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "progress_bar.h"
#include "smalti/context.h"

namespace smalti {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// What a job has to say: `json` or `text` goes to stdout, and the warnings and failures to stderr.
struct Summary {  // NOLINT(bugprone-exception-escape): it is Json that allocates as it is
                  // destroyed.
  Json json;
  std::string text;
  std::vector<std::string> warnings;
  /// Why each bad input that the job went on without was bad. With any, the exit status is 2.
  std::vector<std::string> failures;
  /// The job's data went to stdout, so `json` or `text` goes to stderr.
  bool stdout_taken = false;
  /// Outputs, or folders of them, that an earlier run made and that are still this job's results.
  std::vector<std::string> kept;
};

/// For a process that a launcher may have started as one of several, of which one prints for all.
class Company {
 public:
  virtual ~Company() = default;
  /// Joins the others, has `parse` fill in the context, and adapts it to this process's place.
  virtual void join(const std::function<void()>& parse, Context& context) = 0;
  virtual bool speaks() const = 0;
  /// For a stderr that is no terminal.
  virtual ProgressBar::Style progress_style() const = 0;
  /// Called if the process is about to die of a signal, with no destructor run.
  virtual void leave() = 0;
};

struct Command {
  struct Operand {
    std::string name;
    std::string help;
    /// A vector takes one value or more, and must be the last operand.
    std::variant<std::reference_wrapper<std::string>,
                 std::reference_wrapper<std::vector<std::string>>>
        value;
  };

  std::string name;  ///< As it is typed, such as "smalti score synth".
  std::string purpose;
  std::vector<Operand> operands;
  std::vector<OptionTable> options;
  std::vector<std::string> required;  ///< Names of options.
  bool takes_device = false;
  /// It compares its first operand with its second, the truth.
  bool scores = false;
  /// The files that the job will read or look for, if it declares them to no OutputFiles. Those
  /// that the arguments name may be left out. Only a batch asks, once the arguments are parsed.
  std::function<std::vector<std::filesystem::path>()> also_reads;
  /// Is given the names of those `options` that the arguments set.
  std::set<std::string>* given = nullptr;
  Company* company = nullptr;

  /// Parses the arguments into the operands and options, runs the job, and returns the exit status.
  int run(int argc, char** argv, const std::function<Summary(const Context&)>& job) const;
};

}  // namespace smalti
