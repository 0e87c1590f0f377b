#include "io/record/checksum.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <set>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/execution.h"
#include "io/number_pattern.h"
#include "io/output_file.h"

namespace smalti::record {
namespace {

namespace fs = std::filesystem;

class Hash {
 public:
  Hash() { XXH3_128bits_reset(&state_); }
  void add(std::string_view bytes) { XXH3_128bits_update(&state_, bytes.data(), bytes.size()); }
  std::string text() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(&state_);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  }

 private:
  XXH3_state_t state_{};
};

/// A file system's clock is coarse, so a file that has just changed can do so again, unseen.
bool has_settled(const fs::path& file) {
  constexpr std::time_t kSeconds = 2;
  struct stat status {};
  return stat(file.c_str(), &status) == 0 &&
         std::abs(std::time(nullptr) - status.st_ctime) > kSeconds;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder / ".", error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(folder / entry->path().filename());
  }
  std::ranges::sort(paths);
  return paths;
}

void add_files(const fs::path& path, std::set<fs::path>& visited, std::vector<fs::path>& files) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_regular_file(status)) files.push_back(path);
  if (!fs::is_directory(status) || !visited.insert(fs::canonical(path, error)).second) return;
  for (const fs::path& entry : entries_of(path)) {
    if (!entry.filename().native().starts_with('.') && !is_record_name(entry)) {
      add_files(entry, visited, files);
    }
  }
}

/// Empty unless it is of this kind.
std::string stamp_if(const fs::path& path, mode_t kind) {
  struct stat s {};
  if (stat(path.c_str(), &s) != 0 || (s.st_mode & S_IFMT) != kind) return "";
  return fmt::format("{} {} {}.{} {}.{}", s.st_size, s.st_ino, s.st_mtim.tv_sec, s.st_mtim.tv_nsec,
                     s.st_ctim.tv_sec, s.st_ctim.tv_nsec);
}

std::string checksum_of_slice_names(const fs::path& folder) {
  Fields names;
  for (const fs::path& entry : entries_of(folder)) {
    if (is_slice(entry)) names.push_back(entry.filename());
  }
  return checksum_of_bytes({encode_line(names)});
}

}  // namespace

std::string checksum_of_bytes(std::initializer_list<std::string_view> pieces) {
  Hash hash;
  for (const std::string_view piece : pieces) hash.add(piece);
  return hash.text();
}

std::string checksum_of_file(const fs::path& file, const Context& context) {
  if (stamp_of(file).empty()) return "";
  const File source(std::fopen(file.c_str(), "re"));
  if (!source) return "";
  Hash hash;
  std::vector<char> piece(1 << 18);
  while (std::feof(source.get()) == 0) {
    hash.add({piece.data(), std::fread(piece.data(), 1, piece.size(), source.get())});
    if (std::ferror(source.get()) != 0) return "";
    throw_if_cancelled(context);
  }
  return hash.text();
}

std::string stamp_of(const fs::path& file) { return stamp_if(file, S_IFREG); }

bool is_slice(const fs::path& file) {
  const File source(stamp_of(file).empty() ? nullptr : std::fopen(file.c_str(), "re"));
  std::array<char, 132> head{};
  return source && std::fread(head.data(), head.size(), 1, source.get()) == 1 &&
         std::string_view(head.data(), head.size()).ends_with("DICM");
}

std::vector<fs::path> files_named_by(const fs::path& argument) {
  std::vector<fs::path> files;
  std::set<fs::path> visited;
  add_files(argument, visited, files);
  if (const auto pattern = NumberPattern::parse(argument); pattern && files.empty()) {
    std::error_code ignored;
    for (const std::int64_t number : pattern->numbers_on_disk(ignored)) {
      files.push_back(pattern->path(number));
    }
    std::ranges::sort(files);
  }
  return files;
}

std::string Checksums::of(const fs::path& file) {
  Fields line{kChecksumLine, journal_name(file), stamp_of(file)};
  const bool regular = !line[2].empty();
  if (!regular) line[2] = stamp_if(file, S_IFDIR);
  if (line[2].empty()) return "";
  {
    const std::lock_guard lock(mutex_);
    const auto known = lines_.find(line[1]);
    if (known != lines_.end() && known->second[2] == line[2]) return known->second[3];
  }
  const bool settled = has_settled(file);
  line.push_back(regular ? checksum_of_file(file, context_) : checksum_of_slice_names(file));
  if (settled && !line[3].empty()) {
    learn(line);
    if (note_) note_(line);
  }
  return line[3];
}

void Checksums::learn(const Fields& line) {
  const std::lock_guard lock(mutex_);
  if (line.size() == 4 && line[0] == kChecksumLine) lines_[line[1]] = line;
}

std::string Checksums::line_of(const fs::path& file) {
  const std::lock_guard lock(mutex_);
  const auto known = lines_.find(journal_name(file));
  return known != lines_.end() ? encode_line(known->second) : "";
}

}  // namespace smalti::record
