// What a batch remembers between runs: the files that it made, the calls that it finished, and
// checksums. Lines are only ever added, so a kill loses at most the latest scorings.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "core/execution.h"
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
  /// A scoring is remembered only by this, which finish() calls now and then: to look at a folder
  /// of N truths again after each of N jobs would take longer than they do.
  void confirm();
  /// Takes in what a call has added.
  void read_on();

  /// A file in this output that the batch made, but not by that call; else nothing.
  std::string leftover(const std::string& output, const Done& done);

 private:
  /// What is known of the files that an argument names.
  struct Listing {
    record::Fields facts;
    std::string checksum_lines;
  };

  Listing list(const std::string& argument);
  /// Null unless the argument is a scorer's truth. It is kept until confirm().
  const Listing* truth(const Call& call, const std::string& argument);
  void remember(const Call& call, const record::Fields& done_line);
  void add(const record::Fields& line);
  void add_kept(Done& done);

  bool writing_;
  File file_;
  std::size_t read_ = 0;
  record::Checksums checksums_;
  std::map<std::string, std::set<std::string>> made_;  // Each version's checksum, by path.
  std::map<std::string, Done> done_;
  // Since confirm():
  std::map<std::string, Listing> truths_;  // Their facts are one checksum.
  std::vector<std::pair<Call, record::Fields>> scorings_;
  double listing_seconds_ = 0;
  Stopwatch since_confirmed_;
  // Since hand_over():
  std::map<std::string, std::string> touched_;  // Checksums, by path.
  Words kept_;
};

}  // namespace smalti::batch
