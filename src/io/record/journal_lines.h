// The lines of a batch's journal, to which the batch and its running job both append. A line is a
// list of fields, of which the first is its kind.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace smalti::record {

using Fields = std::vector<std::string>;

/// Then the path and checksum of a file that is about to be moved into place.
constexpr const char* kMadeLine = "made";
/// Then the path of an output, or of a folder of them, that an earlier run made and this one stands
/// by.
constexpr const char* kKeptLine = "kept";
/// Then the path of an input that no argument names, and what Checksums::of() gave for it.
constexpr const char* kReadLine = "read";
/// Then a file's path, stamp and checksum.
constexpr const char* kChecksumLine = "checksum";

/// A job of a batch finds this variable set, and these descriptors open.
constexpr const char* kBatchVariable = "SMALTI_BATCH";
constexpr int kJournalDescriptor = 3;
/// The checksum lines of the job's inputs.
constexpr int kChecksumsDescriptor = 4;

/// Fields may hold any bytes.
std::string encode_line(const Fields& fields);

/// Leaves out the lines that a kill or a full disk cut short.
std::vector<Fields> decode_lines(std::string_view text);

/// In one write, so that two processes' lines do not mix. Throws Error.
void append_text(int descriptor, std::string_view text);

/// From this offset to the end. Throws Error.
std::string read_text(int descriptor, std::size_t offset = 0);

/// The spelling by which the journal knows a path.
std::string journal_name(const std::filesystem::path& path);

}  // namespace smalti::record
