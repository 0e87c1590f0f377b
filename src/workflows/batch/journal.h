// What a batch remembers between runs: the files that it made, the calls that it finished, and
// checksums. Lines are only ever added, so a kill loses nothing.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "io/file_writer.h"
#include "io/record/checksum.h"
#include "workflows/batch/process.h"
#include "workflows/batch/program.h"

namespace smalti::batch {

/// A call that succeeded.
struct Done {
  /// Checksums, by path, of what it made, and of what it read that no argument names.
  std::map<std::string, std::string> files;
  Cells cells;
};

class Journal {
 public:
  /// It lies hidden beside the batch's file. Throws Error if another batch is using it. Unless
  /// `writing`, nothing on the disk changes.
  Journal(const std::filesystem::path& job_file, bool writing, const Context& context);

  /// Changes with the version, the arguments, and the names and contents of the inputs.
  std::string key_of(const Call& call);

  /// Null unless the files that the call made and read are still the same.
  const Done* find_done(const std::string& key);

  /// Whether the batch made this file, as it is now.
  bool made(const std::filesystem::path& file);
  /// For a file that is about to be moved into place.
  void will_make(const std::filesystem::path& file, std::string_view bytes);

  /// Begins a call.
  Handover hand_over(const Call& call);
  /// Ends a call that succeeded. It is remembered unless its inputs have changed meanwhile.
  Done finish(const std::string& key, const Call& call, const Cells& cells);
  /// Takes in what a call has added.
  void read_on();

  /// A file in this output that the batch made, but not by that call; else nothing.
  std::string leftover(const std::string& output, const Done& done);

 private:
  void add(const record::Fields& line);
  void add_kept(Done& done);

  bool writing_;
  File file_;
  std::size_t read_ = 0;
  record::Checksums checksums_;
  std::map<std::string, std::set<std::string>> made_;  // Each version's checksum, by path.
  std::map<std::string, Done> done_;
  // Since hand_over():
  std::map<std::string, std::string> touched_;  // Checksums, by path.
  Words kept_;
};

}  // namespace smalti::batch
