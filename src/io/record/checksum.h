// Checksums of inputs and results: XXH3's 128 bits, as `xxhsum -H2` prints them. They tell files
// apart faster than a disk delivers them, and are no defence against a forger.
#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "io/record/journal_lines.h"
#include "smalti/context.h"

namespace smalti::record {

constexpr std::size_t kChecksumDigits = 32;

/// Of the pieces, one after the other.
std::string checksum_of_bytes(std::initializer_list<std::string_view> pieces);

/// Empty unless it is a regular file that can be read.
std::string checksum_of_file(const std::filesystem::path& file, const Context& context);

/// Changes whenever the file is written or replaced. Empty unless it is a regular file.
std::string stamp_of(const std::filesystem::path& file);

/// Whether it is marked as DICOM.
bool is_slice(const std::filesystem::path& file);

/// The regular files that a command's argument stands for, in order of name: a file, a numbered
/// sequence, or all below a folder but records and what is hidden.
std::vector<std::filesystem::path> files_named_by(const std::filesystem::path& argument);

/// Reads a file again only if its stamp has changed. Any thread may call it.
class Checksums {
 public:
  /// `note` is given a checksum line for each file that need not be read again.
  explicit Checksums(const Context& context, std::function<void(const Fields&)> note = {})
      : context_(context), note_(std::move(note)) {}

  /// As checksum_of_file(). A folder has that of the names of its slices.
  std::string of(const std::filesystem::path& file);

  /// Ignores lines of other kinds.
  void learn(const Fields& line);

  /// The encoded checksum line of a file, or nothing.
  std::string line_of(const std::filesystem::path& file);

 private:
  const Context& context_;
  std::function<void(const Fields&)> note_;
  std::map<std::string, Fields> lines_;  // By path.
  std::mutex mutex_;
};

}  // namespace smalti::record
