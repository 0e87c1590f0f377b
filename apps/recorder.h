// What --record does: it gives every file that a command writes a record of how it was made.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "command.h"
#include "io/output_file.h"
#include "io/record/checksum.h"

namespace smalti {

class Recorder {
 public:
  /// Must be made before the arguments are parsed. Both must outlive it.
  Recorder(const Command& command, const Context& context);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  bool has_outputs() const;
  /// To be told each option as it is parsed.
  void note(const Option& option, std::string_view value);
  /// From now on, every OutputFiles of the process records what it commits.
  void start();

 private:
  using Paths = std::vector<std::filesystem::path>;
  struct Input {
    std::string name;
    Paths files;
    std::vector<std::string> stamps;  ///< From before the work.
  };

  std::vector<Input> find_inputs(const Paths& declared) const;
  Json describe(const std::vector<Input>& inputs);
  std::string record(const std::filesystem::path& staged, const std::filesystem::path& output,
                     const Json& inputs) const;
  void tell_batch(const record::Fields& line) const;

  const Command& command_;
  const Context& context_;
  std::vector<std::pair<std::string, Paths>> inputs_;  // By operand or option.
  std::map<std::string, std::string> outputs_;         // Options, by path.
  std::map<std::string, std::string> given_;
  std::map<std::string, std::string> defaults_;
  record::Checksums checksums_;
  bool in_batch_ = false;
};

}  // namespace smalti
