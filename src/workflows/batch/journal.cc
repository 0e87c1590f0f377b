#include "workflows/batch/journal.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <thread>
#include <utility>

#include "core/option_types.h"
#include "io/output_file.h"
#include "io/work_files.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"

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
    if (line.size() == 2 && line[0] == record::kKeptLine) kept_.push_back(line[1]);
    if (line.size() < 3) continue;
    if (line[0] == record::kMadeLine) made_[line[1]].insert(line[2]);
    if (line[0] == record::kMadeLine || line[0] == record::kReadLine) touched_[line[1]] = line[2];
    if (line[0] != kDoneLine) continue;
    Done& done = done_[line[1]] = {};
    const int files = parse_integer(line[2]).value_or(0);
    for (std::size_t i = 3; i + 1 < line.size(); i += 2) {
      if (std::ssize(done.files) < files) {
        done.files.emplace(line[i], line[i + 1]);
      } else {
        done.cells.emplace_back(line[i], line[i + 1]);
      }
    }
  }
}

Journal::Listing Journal::list(const std::string& argument) {
  Listing listing;
  for (const fs::path& file : record::files_named_by(without_series(argument))) {
    listing.facts.insert(listing.facts.end(), {file.string(), checksums_.of(file)});
    listing.checksum_lines += checksums_.line_of(file);
  }
  return listing;
}

const Journal::Listing* Journal::truth(const Call& call, const std::string& argument) {
  if (!call.program->scores || argument != call.operands.back()) return nullptr;
  if (!truths_.contains(argument)) {
    const Stopwatch stopwatch;
    Listing listing = list(argument);
    listing.facts = {record::checksum_of_bytes({record::encode_line(listing.facts)})};
    truths_[argument] = std::move(listing);
    listing_seconds_ += stopwatch.seconds();
  }
  return &truths_[argument];
}

std::string Journal::key_of(const Call& call) {
  // The order of a job's keys means nothing.
  Call sorted = call;
  std::ranges::sort(sorted.options);
  Fields facts = sorted.arguments();
  facts.insert(facts.end(), {call.program->command, call.program->version});
  for (const std::string& argument : sorted.files(FileRole::kInput)) {
    const Listing* known = truth(call, argument);
    std::ranges::copy(known != nullptr ? known->facts : list(argument).facts,
                      std::back_inserter(facts));
  }
  return record::checksum_of_bytes({record::encode_line(facts)});
}

const Done* Journal::find_done(const std::string& key) {
  const auto found = done_.find(key);
  if (found == done_.end()) return nullptr;
  for (const auto& [path, checksum] : found->second.files) {
    if (checksums_.of(path) != checksum) return nullptr;
  }
  return &found->second;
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
  kept_.clear();
  Handover handover{fileno(file_.get())};
  for (const std::string& argument : call.files(FileRole::kInput)) {
    const Listing* known = truth(call, argument);
    handover.checksum_lines +=
        known != nullptr ? known->checksum_lines : list(argument).checksum_lines;
  }
  return handover;
}

void Journal::add_kept(Done& done) {
  std::set<std::string> kept;
  for (const std::string& path : kept_) {
    for (const fs::path& file : record::files_named_by(path)) {
      for (const fs::path& one : {file, record_beside(file)}) {
        const std::string name = record::journal_name(one);
        if (!done.files.contains(name) && made(one)) kept.insert(name);
      }
    }
  }
  if (kept.empty()) return;
  // They still depend on what was read to make them.
  std::set<std::string> paths = kept;
  for (const auto& [key, earlier] : done_) {
    const auto is_kept = [&](const auto& file) { return kept.contains(file.first); };
    if (std::ranges::none_of(earlier.files, is_kept)) continue;
    for (const auto& [path, checksum] : earlier.files) {
      if (!made_.contains(path)) paths.insert(path);
    }
  }
  for (const std::string& path : paths) done.files.try_emplace(path, checksums_.of(path));
}

Done Journal::finish(const std::string& key, const Call& call, const Cells& cells) {
  read_on();
  Done done{touched_, cells};
  // A job may remove what it made on the way.
  std::erase_if(done.files, [&](const auto& file) {
    return made_.contains(file.first) && record::stamp_of(file.first).empty();
  });
  add_kept(done);
  Fields line{kDoneLine, key, std::to_string(done.files.size())};
  for (const auto& [path, checksum] : done.files) line.insert(line.end(), {path, checksum});
  for (const auto& [name, value] : cells) line.insert(line.end(), {name, value});
  if (!call.program->scores) {
    remember(call, line);
    return done;
  }
  scorings_.emplace_back(call, std::move(line));
  // At most a twentieth of the time goes to listing truths.
  if (since_confirmed_.seconds() > 20 * listing_seconds_) confirm();
  return done;
}

void Journal::confirm() {
  truths_.clear();
  listing_seconds_ = 0;
  for (const auto& [call, line] : std::exchange(scorings_, {})) remember(call, line);
  since_confirmed_ = {};
}

void Journal::remember(const Call& call, const Fields& done_line) {
  if (key_of(call) != done_line[1]) return;
  add(done_line);
  read_on();
}

std::string Journal::leftover(const std::string& output, const Done& done) {
  for (const fs::path& file : record::files_named_by(output)) {
    if (!done.files.contains(record::journal_name(file)) && made(file)) return file;
  }
  return "";
}

}  // namespace smalti::batch
