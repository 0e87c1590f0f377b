#include "recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>

#include "core/file_option.h"
#include "io/number_pattern.h"
#include "io/record/record_file.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using record::journal_name;

/// The name for files that only other inputs name, such as the volumes of an atlas's CSV list.
constexpr const char* kIndirect = "named by inputs";

/// Whether an argument names this file: as itself, as a folder above it, or as its sequence.
bool covers(const std::string& argument, const std::string& file) {
  if (argument == "." || file == argument || file.starts_with(argument + '/')) return true;
  const auto pattern = NumberPattern::parse(argument);
  return pattern && pattern->folder() == fs::path(file).parent_path() &&
         pattern->number_in(fs::path(file).filename().native());
}

}  // namespace

Recorder::Recorder(const Command& command, const Context& context)
    : command_(command), context_(context), checksums_(context) {
  for (const OptionTable& table : command.options) {
    for (const Option& option : table) {
      if (role_of(option) == FileRole::kNone && option.name != "force" && !option.get().empty()) {
        defaults_[option.name] = option.get();
      }
    }
  }
}

Recorder::~Recorder() { record_outputs_with({}); }

bool Recorder::has_outputs() const {
  return std::ranges::any_of(command_.options, [](const OptionTable& table) {
    return std::ranges::count(table, FileRole::kOutput, role_of) > 0;
  });
}

void Recorder::note(const Option& option, std::string_view value) {
  const FileRole role = role_of(option);
  if (role == FileRole::kInput) inputs_.push_back({option.name, {value}});
  if (role == FileRole::kOutput) outputs_[journal_name(value)] = option.name;
  if (role == FileRole::kNone && option.name != "force") given_[option.name] = value;
  defaults_.erase(option.name);
}

void Recorder::start() {
  if (outputs_.contains("-")) throw InputError("--record needs a file, and stdout is none");
  for (const Command::Operand& operand : command_.operands) {
    Paths& paths = inputs_.emplace_back(operand.name, Paths()).second;
    if (operand.value.index() == 0) {
      paths.emplace_back(std::get<0>(operand.value).get());
    } else {
      std::ranges::copy(std::get<1>(operand.value).get(), std::back_inserter(paths));
    }
  }
  in_batch_ = std::getenv(record::kBatchVariable) != nullptr;
  if (in_batch_) {
    for (const auto& line : record::decode_lines(record::read_text(record::kChecksumsDescriptor))) {
      checksums_.learn(line);
    }
  }
  record_outputs_with([this](const Paths& declared) {
    // Inputs are read when the first output is ready: the job has brought them into the cache, and
    // a rank that writes nothing reads nothing.
    struct Lazy {
      std::vector<Input> inputs;
      std::optional<Json> described;
      std::mutex mutex;
    };
    const auto lazy = std::make_shared<Lazy>();
    lazy->inputs = find_inputs(declared);
    return [this, lazy](const fs::path& staged, const fs::path& output) {
      {
        const std::lock_guard lock(lazy->mutex);
        if (!lazy->described) lazy->described = describe(lazy->inputs);
      }
      return record(staged, output, *lazy->described);
    };
  });
}

// Of a folder, only the files that the job declares count: one slide of many, and no stray notes.
std::vector<Recorder::Input> Recorder::find_inputs(const Paths& declared) const {
  std::set<std::string> used;
  for (const fs::path& path : declared) {
    for (const fs::path& file : record::files_named_by(path)) used.insert(journal_name(file));
  }
  std::vector<Input> inputs;
  for (const auto& [name, arguments] : inputs_) {
    Paths& files = inputs.emplace_back(Input{name}).files;
    for (const fs::path& argument : arguments) {
      const std::string path = journal_name(record::without_choice(argument));
      const std::size_t before = files.size();
      if (used.contains(path)) {
        files.emplace_back(path);
      } else {
        std::ranges::copy_if(used, std::back_inserter(files),
                             [&](const std::string& file) { return covers(path, file); });
      }
      if (files.size() == before) {
        std::ranges::copy(record::files_named_by(path), std::back_inserter(files));
      }
    }
  }
  // By stamp, since a file may be declared under several names.
  std::set<std::string> seen;
  for (Input& input : inputs) {
    std::ranges::transform(input.files, std::back_inserter(input.stamps), record::stamp_of);
    seen.insert(input.stamps.begin(), input.stamps.end());
  }
  Input indirect{kIndirect};
  for (const std::string& file : used) {
    const std::string stamp = record::stamp_of(file);
    if (!seen.insert(stamp).second) continue;
    indirect.files.emplace_back(file);
    indirect.stamps.push_back(stamp);
  }
  if (!indirect.files.empty()) inputs.push_back(indirect);
  return inputs;
}

// No name or path goes into a record, and several files have one checksum.
Json Recorder::describe(const std::vector<Input>& inputs) {
  Json described = Json::object();
  for (const Input& input : inputs) {
    std::string all;
    bool known = !input.files.empty();
    for (std::size_t i = 0; i < input.files.size(); ++i) {
      std::string checksum = checksums_.of(input.files[i]);
      if (record::stamp_of(input.files[i]) != input.stamps[i]) checksum.clear();
      if (input.name == kIndirect) tell_batch({record::kReadLine, input.files[i], checksum});
      known = known && !checksum.empty();
      all += checksum;
    }
    if (input.files.size() > 1) all = record::checksum_of_bytes({all});
    described[input.name] = {{"files", input.files.size()},
                             {"checksum", known ? Json(all) : Json()}};
  }
  return described;
}

std::string Recorder::record(const fs::path& staged, const fs::path& output,
                             const Json& inputs) const {
  const std::string name = journal_name(output);
  Json option;
  for (const auto& [path, given_as] : outputs_) {
    if (covers(path, name)) option = given_as;
  }
  const Json facts{{"version", SMALTI_VERSION}, {"command", command_.name}, {"output", option},
                   {"device", context_.device}, {"options", given_},        {"defaults", defaults_},
                   {"inputs", inputs}};
  std::string beside = record::attach_record(
      staged, facts.dump(-1, ' ', true, Json::error_handler_t::replace), context_);
  if (in_batch_) tell_batch({record::kMadeLine, name, record::checksum_of_file(staged, context_)});
  if (!beside.empty()) {
    tell_batch({record::kMadeLine, record_beside(name), record::checksum_of_bytes({beside})});
  }
  return beside;
}

void Recorder::tell_batch(const record::Fields& line) const {
  if (in_batch_) record::append_text(record::kJournalDescriptor, record::encode_line(line));
}

}  // namespace smalti
