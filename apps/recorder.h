// What --record does: it gives every file that a command writes a record of how it was made. In a
// batch, it also passes on what the command read and made.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "command.h"
#include "io/record/batch_link.h"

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
  /// Before the job. If `recording`, every OutputFiles of the process records what it commits.
  void start(bool recording);
  /// After a job that did not throw.
  void finish(const Summary& summary);

 private:
  Json describe(const record::JobInputs& inputs);
  std::string record(const std::filesystem::path& staged, const std::filesystem::path& output,
                     const Json& inputs) const;

  const Command& command_;
  const Context& context_;
  record::Arguments inputs_;
  std::map<std::string, std::string> outputs_;  // Options, by path.
  std::map<std::string, std::string> given_;
  std::map<std::string, std::string> defaults_;
  std::string ran_on_;
  record::Checksums checksums_;
  std::optional<record::BatchLink> batch_;
};

}  // namespace smalti
