// Outputs that appear whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/work_files.h"

namespace smalti {

/// Where an output's record lies if its format has no room for it. Writing the output removes it.
std::filesystem::path record_beside(const std::filesystem::path& output);
bool is_record_name(const std::filesystem::path& path);

/// Is given each output once it is whole, on any thread, and may rewrite the staged file. Returns
/// the text to put beside it, if any.
using OutputRecorder = std::function<std::string(const std::filesystem::path& staged,
                                                 const std::filesystem::path& output)>;

/// For programs, not libraries, and while no job runs: every later OutputFiles of the process calls
/// `make` with its inputs.
void record_outputs_with(
    std::function<OutputRecorder(const std::vector<std::filesystem::path>& inputs)> make);

/// The files that one job writes: declare() each before the work starts, write each to the path
/// that stage() gives, then commit(). Any thread may call any of the three, and none takes longer
/// for there being many other files.
class OutputFiles {
 public:
  /// `force` allows existing files to be replaced, but never one of the `inputs`.
  OutputFiles(bool force, const std::vector<std::filesystem::path>& inputs);
  /// Removes whatever was staged and not committed.
  ~OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  /// Throws InputError if the output exists and may not be replaced, is an input under any name,
  /// is declared already, is not a regular file, or lies in a folder that is missing or cannot be
  /// written to. Leaves nothing on the disk.
  void declare(const std::filesystem::path& output);

  /// Throws InputError if the output exists and declare() would refuse it for that.
  void check(const std::filesystem::path& output) const;

  /// Where to write a declared output: the same file name, in a hidden folder beside it. The
  /// folder is named after the first output that was declared there, so a job that is run again
  /// clears away what a killed one left, whichever thread stages first. Throws Error if another job
  /// is using it. Write with FileWriter, so that a short write throws.
  std::filesystem::path stage(const std::filesystem::path& output);

  /// Flushes the staged files to the disk, then moves them into place. If one cannot be flushed
  /// (Error), or its name has been taken meanwhile and `force` is off (InputError), none is moved.
  void commit();

  /// The same for these staged outputs alone, while others are still being written. They are then
  /// forgotten, so memory does not grow with the number that are done.
  void commit(std::span<const std::filesystem::path> outputs);

  /// Makes a folder for outputs, with its parents, or throws InputError. Those that were made are
  /// removed again if they are empty at the end.
  void make_folder(const std::filesystem::path& folder);

  /// For a folder whose outputs make sense only together. commit() puts them there by one rename
  /// wherever may_swap() and swap_folder() allow it, and else one by one. It removes the `earlier`
  /// files of that folder, which are checked here as outputs are. For one folder of a job.
  void commit_as_one(const std::filesystem::path& folder,
                     const std::vector<std::filesystem::path>& earlier);

 private:
  struct Output {
    std::filesystem::path given;
    std::filesystem::path staged;  // Empty unless it is waiting for commit().
    bool recorded_beside = false;
  };

  using Outputs = std::map<std::filesystem::path, Output>;  // By destination.
  using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;

  void spare_inputs_in(const std::filesystem::path& leftovers) const;
  void finish(Outputs& outputs) const;
  void move_as_one(std::optional<StagingFolder>& beside);
  void move_into_place(const Outputs& outputs) const;

  bool force_;
  OutputRecorder recorder_;
  std::map<FileIdentity, std::filesystem::path> inputs_;
  Outputs outputs_;
  std::map<std::filesystem::path, std::filesystem::path> first_declared_;  // By their folders.
  std::vector<std::filesystem::path> made_folders_;
  std::map<std::filesystem::path, StagingFolder> staging_;  // By destination folder.
  std::filesystem::path whole_folder_;
  std::set<std::filesystem::path> earlier_;
  std::mutex mutex_;
};

}  // namespace smalti
