#include "workflows/batch/journal.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "core/option_types.h"
#include "io/output_file.h"
#include "io/work_files.h"
#include "smalti/error.h"

namespace smalti::batch {
namespace {

namespace fs = std::filesystem;
using record::Fields;

const Fields kFormatLine{"smalti batch", "1"};
/// Then the key, the number of files, their paths and checksums, and the cells' names and values.
constexpr const char* kDoneLine = "done";

File lock(const fs::path& path, const fs::path& job_file) {
  // The job of a batch that was killed holds the lock until it has died too.
  for (int tries = 0; tries < 20; ++tries) {
    if (File file = open_locked(path)) return file;
    if (errno != EWOULDBLOCK) fail_to_write(path, errno);
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  throw Error(fmt::format("another batch is running {}", job_file.string()));
}

std::vector<fs::path> input_files(const std::string& argument) {
  return record::files_named_by(record::without_choice(argument));
}

/// A call that writes tells the journal what else it has read. One that only scores does not, so
/// these are the files that it may find by itself: a header's voxels, and a data set's pixel sizes.
std::vector<fs::path> likely_companions(const fs::path& input) {
  const fs::path folder = input.parent_path();
  std::vector<fs::path> paths{folder / "mpp.csv", folder / "../mpp.csv"};
  for (const char* extension : {".raw", ".raw.gz", ".zraw", ".img", ".img.gz"}) {
    paths.push_back(fs::path(input).replace_extension(extension));
  }
  return paths;
}

}  // namespace

Journal::Journal(const fs::path& job_file, bool writing, const Context& context)
    : writing_(writing), checksums_(context, [this](const Fields& line) { add(line); }) {
  const fs::path path = named_after(job_file, ".", ".journal");
  file_ = writing ? lock(path, job_file) : File(std::fopen(path.c_str(), "re"));
  if (!file_) return;
  fcntl(fileno(file_.get()), F_SETFL, O_APPEND);
  const auto first = record::decode_lines(record::read_text(fileno(file_.get())).substr(0, 100));
  if (first.empty()) add(kFormatLine);
  if (!first.empty() && first[0] != kFormatLine) {
    throw InputError(fmt::format("{} is of a format that this version cannot read", path.string()));
  }
  read_on();
}

void Journal::add(const Fields& line) {
  if (writing_) record::append_text(fileno(file_.get()), record::encode_line(line));
}

void Journal::read_on() {
  const std::string text = record::read_text(fileno(file_.get()), read_);
  read_ += text.size();
  for (const Fields& line : record::decode_lines(text)) {
    checksums_.learn(line);
    if (line.size() < 3) continue;
    if (line[0] == record::kMadeLine) made_[line[1]].insert(line[2]);
    if (line[0] == record::kMadeLine || line[0] == record::kReadLine) touched_[line[1]] = line[2];
    if (line[0] != kDoneLine) continue;
    Done& done = done_[line[1]] = {};
    const int files = parse_integer(line[2]).value_or(0);
    for (std::size_t i = 3; i + 1 < line.size(); i += 2) {
      (std::ssize(done.files) < files ? done.files : done.cells).emplace_back(line[i], line[i + 1]);
    }
  }
}

std::string Journal::key_of(const Call& call) {
  // The order of a job's keys means nothing.
  Call sorted = call;
  std::ranges::sort(sorted.options);
  Fields facts = sorted.arguments();
  facts.insert(facts.end(), {call.program->command, call.program->version});
  for (const std::string& argument : sorted.files(FileRole::kInput)) {
    for (const fs::path& file : input_files(argument)) {
      facts.insert(facts.end(), {file.string(), checksums_.of(file)});
    }
    if (call.program->operands.size() < 2) continue;
    for (const fs::path& file : likely_companions(record::journal_name(argument))) {
      facts.push_back(checksums_.of(file));
    }
  }
  return record::checksum_of_bytes({record::encode_line(facts)});
}

const Cells* Journal::find_done(const std::string& key) {
  const auto found = done_.find(key);
  if (found == done_.end()) return nullptr;
  for (const auto& [path, checksum] : found->second.files) {
    if (checksums_.of(path) != checksum) return nullptr;
  }
  return &found->second.cells;
}

bool Journal::made(const fs::path& file) {
  const auto found = made_.find(record::journal_name(file));
  std::error_code error;
  // OutputFiles claims a name with an empty file, which a kill can leave.
  return found != made_.end() &&
         (fs::file_size(file, error) == 0 || found->second.contains(checksums_.of(file)));
}

void Journal::will_make(const fs::path& file, std::string_view bytes) {
  add({record::kMadeLine, record::journal_name(file), record::checksum_of_bytes({bytes})});
  read_on();
}

Handover Journal::hand_over(const Call& call) {
  read_on();
  touched_.clear();
  Handover handover{fileno(file_.get())};
  for (const std::string& argument : call.files(FileRole::kInput)) {
    for (const fs::path& file : input_files(argument)) {
      handover.checksum_lines += checksums_.line_of(file);
    }
  }
  return handover;
}

void Journal::finish(const std::string& key, const Call& call, const Cells* cells) {
  read_on();
  if (cells == nullptr) return;
  // A job may remove what it made on the way, and one that goes on from an interruption leaves
  // what it had made before.
  std::erase_if(touched_, [](const auto& file) { return record::stamp_of(file.first).empty(); });
  for (const std::string& output : call.files(FileRole::kOutput)) {
    for (const fs::path& file : record::files_named_by(output)) {
      for (const fs::path& one : {file, record_beside(file)}) {
        const std::string name = record::journal_name(one);
        if (!touched_.contains(name) && made(one)) touched_[name] = checksums_.of(one);
      }
    }
  }
  Fields line{kDoneLine, key, std::to_string(touched_.size())};
  for (const auto& [path, checksum] : touched_) line.insert(line.end(), {path, checksum});
  for (const auto& [name, value] : *cells) line.insert(line.end(), {name, value});
  add(line);
  read_on();
}

}  // namespace smalti::batch
