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

class Journal {
 public:
  /// It lies hidden beside the batch's file. Throws Error if another batch is using it. Unless
  /// `writing`, nothing on the disk changes.
  Journal(const std::filesystem::path& job_file, bool writing, const Context& context);

  /// Changes with the version, the arguments, and the names and contents of the inputs.
  std::string key_of(const Call& call);

  /// What finish() was told of a call, if the files that it made and read are still the same.
  const Cells* find_done(const std::string& key);

  /// Whether the batch made this file, as it is now.
  bool made(const std::filesystem::path& file);
  /// For a file that is about to be moved into place.
  void will_make(const std::filesystem::path& file, std::string_view bytes);

  /// Begins a call.
  Handover hand_over(const Call& call);
  /// Takes in what the call has added. `cells` is null if it failed.
  void finish(const std::string& key, const Call& call, const Cells* cells);

 private:
  struct Done {
    Cells files;  // Paths and checksums.
    Cells cells;
  };

  void add(const record::Fields& line);
  void read_on();

  bool writing_;
  File file_;
  std::size_t read_ = 0;
  record::Checksums checksums_;
  std::map<std::string, std::set<std::string>> made_;  // Each version's checksum, by path.
  std::map<std::string, Done> done_;
  std::map<std::string, std::string> touched_;  // Checksums, by path, since hand_over().
};

}  // namespace smalti::batch
