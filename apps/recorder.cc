#include "recorder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "core/file_option.h"
#include "gpu/device.h"
#include "io/output_file.h"
#include "io/record/record_file.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using record::journal_name;
using record::Paths;

/// With the number and the model of each GPU, as in a summary.
std::string device_label(const std::string& device) {
  if (device == "cpu") return device;
  std::vector<std::string> labels = gpu::device_ids(device);
  for (std::string& label : labels) label = gpu::open_device({.device = label}).device.label();
  return fmt::to_string(fmt::join(labels, ", "));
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

void Recorder::start(bool recording) {
  if (record::BatchLink::exists()) batch_.emplace(checksums_);
  if (!recording && !batch_) return;
  if (outputs_.contains("-")) throw InputError("--record needs a file, and stdout is none");
  for (const Command::Operand& operand : command_.operands) {
    Paths& paths = inputs_.emplace_back(operand.name, Paths()).second;
    if (operand.value.index() == 0) {
      paths.emplace_back(std::get<0>(operand.value).get());
    } else {
      std::ranges::copy(std::get<1>(operand.value).get(), std::back_inserter(paths));
    }
  }
  if (batch_ && command_.also_reads) {
    // Without the arguments, of which one may be a folder of thousands of truths.
    const Paths files = command_.also_reads();
    batch_->will_read(files, record::find_inputs({}, files).indirect);
  }
  if (!recording) return;
  ran_on_ = device_label(context_.device);
  record_outputs_with([this](const Paths& declared) {
    // Inputs are read when the first output is ready: the job has brought them into the cache, and
    // a rank that writes nothing reads nothing.
    struct Lazy {
      record::JobInputs inputs;
      std::optional<Json> described;
      std::mutex mutex;
    };
    const auto lazy = std::make_shared<Lazy>();
    lazy->inputs = record::find_inputs(inputs_, declared);
    if (batch_) batch_->will_read(declared, lazy->inputs.indirect);
    return [this, lazy](const fs::path& staged, const fs::path& output) {
      {
        const std::lock_guard lock(lazy->mutex);
        if (!lazy->described) lazy->described = describe(lazy->inputs);
      }
      return record(staged, output, *lazy->described);
    };
  });
}

void Recorder::finish(const Summary& summary) {
  if (batch_) batch_->finish({summary.kept.begin(), summary.kept.end()});
}

// No name or path goes into a record.
Json Recorder::describe(const record::JobInputs& inputs) {
  Json described = Json::object();
  const auto add = [&](const record::Input& input) {
    const std::string checksum = record::checksum_of(input, checksums_);
    described[input.name] = {{"files", input.files.size()},
                             {"checksum", checksum.empty() ? Json() : Json(checksum)}};
  };
  std::ranges::for_each(inputs.named, add);
  if (!inputs.indirect.files.empty()) add(inputs.indirect);
  return described;
}

std::string Recorder::record(const fs::path& staged, const fs::path& output,
                             const Json& inputs) const {
  const std::string name = journal_name(output);
  Json option;
  for (const auto& [path, given_as] : outputs_) {
    if (record::covers(path, name)) option = given_as;
  }
  const Json facts{{"version", SMALTI_VERSION}, {"command", command_.name}, {"output", option},
                   {"device", context_.device}, {"ran_on", ran_on_},        {"options", given_},
                   {"defaults", defaults_},     {"inputs", inputs}};
  std::string beside = record::attach_record(
      staged, facts.dump(-1, ' ', true, Json::error_handler_t::replace), context_);
  if (!batch_) return beside;
  record::BatchLink::will_make(output, record::checksum_of_file(staged, context_));
  if (!beside.empty()) {
    record::BatchLink::will_make(record_beside(output), record::checksum_of_bytes({beside}));
  }
  return beside;
}

}  // namespace smalti
