#include "io/record/batch_link.h"

#include <cstdlib>

namespace smalti::record {
namespace {

namespace fs = std::filesystem;

void tell(const Fields& line) { append_text(kJournalDescriptor, encode_line(line)); }

}  // namespace

bool BatchLink::exists() { return std::getenv(kBatchVariable) != nullptr; }

BatchLink::BatchLink(Checksums& checksums) : checksums_(checksums) {
  for (const Fields& line : decode_lines(read_text(kChecksumsDescriptor))) checksums.learn(line);
}

void BatchLink::will_read(const Paths& declared, const Input& indirect) {
  const std::lock_guard lock(mutex_);
  for (const fs::path& path : declared) {
    std::error_code error;
    if (!fs::exists(path, error)) stamps_.try_emplace(journal_name(path));
  }
  for (std::size_t i = 0; i < indirect.files.size(); ++i) {
    stamps_.try_emplace(indirect.files[i], indirect.stamps[i]);
  }
  // No file names the slices of a series: they are those that lie in its folder.
  for (const fs::path& file : indirect.files) {
    const std::string folder = journal_name(file.parent_path());
    if (!folders_.contains(folder) && is_slice(file)) folders_[folder] = checksums_.of(folder);
  }
}

void BatchLink::will_make(const fs::path& file, const std::string& checksum) {
  tell({kMadeLine, journal_name(file), checksum});
}

void BatchLink::finish(const Paths& kept) {
  const std::lock_guard lock(mutex_);
  for (const auto& [file, stamp] : stamps_) {
    const std::string checksum = checksums_.of(file);
    tell({kReadLine, file, stamp_of(file) == stamp ? checksum : "changed"});
  }
  for (const auto& [folder, checksum] : folders_) tell({kReadLine, folder, checksum});
  for (const fs::path& path : kept) tell({kKeptLine, journal_name(path)});
}

}  // namespace smalti::record
