// Smalti's other commands, as they describe themselves, and one use of one.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/file_option.h"
#include "core/option_range.h"
#include "smalti/context.h"
#include "workflows/batch/job_file.h"

namespace smalti::batch {

struct ProgramOption {
  std::string name;
  bool flag = false;
  bool required = false;
  FileRole role = FileRole::kNone;
  Words choices;
  std::optional<OptionRange> range;

  /// Throws InputError for a value that the description rules out.
  void check(const std::string& value) const;
};

struct Program {
  std::string command;  ///< Such as "score depth".
  std::filesystem::path path;
  std::string version;
  /// It compares its first operand with its second, the truth.
  bool scores = false;
  bool takes_input = false;
  bool last_operand_repeats = false;
  std::vector<ProgramOption> options;

  /// Null if there is none.
  const ProgramOption* option(std::string_view name) const;
};

/// The programs named smalti-* in a folder, but those that are no jobs.
class Programs {
 public:
  Programs(const std::filesystem::path& folder, const Context& context);

  bool has(const std::string& command) const { return paths_.contains(command); }
  /// Fails at `place` for an unknown command. The result lives as long as this does.
  const Program& find(const std::string& command, const Place& place);

 private:
  const Context& context_;
  std::map<std::string, std::filesystem::path> paths_;
  std::map<std::string, Program> described_;
};

/// Names and values, in order.
using Cells = std::vector<std::pair<std::string, std::string>>;

struct Call {
  const Program* program = nullptr;
  Words operands;
  Cells options;

  /// The inputs begin with the operands.
  Words files(FileRole role) const;
  /// What follows the command's name.
  Words arguments() const;
};

/// The numbers at the top of a command's --json summary, and its "device".
Cells cells_of_summary(const std::string& json);

}  // namespace smalti::batch
