// What all commands share: parsing, --threads, --json, --quiet, progress, Ctrl-C and exit statuses.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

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

  /// Parses the arguments into the operands and options, runs the job, and returns the exit status.
  int run(int argc, char** argv, const std::function<Summary(const Context&)>& job) const;
};

}  // namespace smalti
