#include "command.h"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "core/memory.h"
#include "core/option_types.h"
#include "description.h"
#include "progress_bar.h"
#include "recorder.h"
#include "smalti/error.h"

namespace smalti {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

std::atomic<bool> cancel_requested = false;
std::atomic<int> received_signal = 0;

/// The first signal lets the job stop and clean up; a second one ends the process at once.
void cancel_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    received_signal = signal;
    cancel_requested = true;
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup, a terminal that closes stops nothing.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A write past a size limit, or to a closed pipe, then fails like any other, and the staged files
  // are removed.
  for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, SIG_IGN);
}

/// Settings for the whole process, which a library must not make for its host.
void tune_libraries() {
  // libvips looks here for its plug-ins. None is used, and they are slow to load.
  setenv("VIPSHOME", "/nonexistent", 1);
  // Keeps freed memory for the next photo or frame, which spares a quarter of a batch's time.
  keep_freed_memory(SIZE_MAX);
}

void add_option(CLI::App& app, const Option& option, bool required) {
  const std::string name = (option.name == "output" ? "-o,--" : "--") + option.name;
  if (option.placeholder.empty()) {
    app.add_flag_callback(
        name, [option] { option.set("true"); }, option.help);
    return;
  }
  app.add_option_function<std::string>(name, option.set, option.help)
      ->type_name(option.placeholder)
      ->default_str(option.get())
      ->required(required);
}

/// Last first, as CLI11 wants them. Where an operand takes many values, CLI11 reads "[a,b]" as a
/// list, so a file of such a name is given as "./[a,b]".
std::vector<std::string> reversed_arguments(int argc, char** argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    const std::string word = argv[i];
    arguments.push_back(word.starts_with('[') && word.ends_with(']') ? "./" + word : word);
  }
  return arguments;
}

void put(std::FILE* to, const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), to) == text.size() && std::fflush(to) == 0) return;
  throw Error(fmt::format("cannot write {}: {}", to == stdout ? "stdout" : "stderr",
                          std::generic_category().message(errno)));
}

void print(const Summary& summary, bool json, bool quiet) {
  for (const std::string& warning : summary.warnings) fmt::print(stderr, "warning: {}\n", warning);
  std::FILE* const to = summary.stdout_taken ? stderr : stdout;
  if (json) {
    // File names need not be UTF-8.
    put(to, summary.json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  } else if (!quiet) {
    put(to, summary.text);
  }
}

}  // namespace

int Command::run(int argc, char** argv, const std::function<Summary(const Context&)>& job) const {
  const auto speaks = [&] { return company == nullptr || company->speaks(); };
  const auto fail = [&](std::string_view message, int status) {
    if (speaks()) std::fputs(fmt::format("{}: {}\n", name, message).c_str(), stderr);
    return status;
  };
  Context context;
  bool json = false;
  bool quiet = false;
  bool record = false;
  std::string help;
  CLI::App app(purpose, name);
  try {
    Recorder recorder(*this, context);
    for (const Operand& operand : operands) {
      const auto add = [&](auto value) {
        return app.add_option(operand.name, value.get(), operand.help);
      };
      std::visit(add, operand.value)->type_name("")->required();
    }
    for (const OptionTable& table : options) {
      for (const Option& option : table) {
        Option noted = option;
        noted.set = [&](std::string_view value) {
          option.set(value);
          recorder.note(option, value);
          if (given != nullptr) given->insert(option.name);
        };
        add_option(app, noted, std::ranges::count(required, option.name) > 0);
      }
    }
    OptionTable shared = option_table(context);
    std::erase_if(shared, [&](const Option& option) {
      return !takes_device && option.name.starts_with("device");
    });
    if (recorder.has_outputs()) {
      shared.push_back(
          flag_option("record", "Record in each output, or beside it, how it was made", record));
    }
    shared.push_back(flag_option("json", "Print the summary as JSON", json));
    shared.push_back(
        flag_option("quiet", "Print no progress and no summary, only warnings and errors", quiet));
    if (argc == 2 && std::string_view(argv[1]) == "--help-json") {
      print({.json = describe_command(*this, shared)}, true, false);
      return 0;
    }
    for (const Option& option : shared) add_option(app, option, false);
    app.footer("Alone, --help-json prints this page as JSON.");
    app.get_formatter()->column_width(34);

    tune_libraries();
    cancel_on_signals();
    context.cancel = &cancel_requested;
    const auto parse = [&] {
      try {
        app.parse(reversed_arguments(argc, argv));
      } catch (const CLI::Success&) {
        help = app.help();
      } catch (const CLI::ParseError& error) {
        throw InputError(fmt::format("{}\nSee '{} --help'.", error.what(), name));
      }
    };
    company != nullptr ? company->join(parse, context) : parse();
    if (!help.empty()) {
      if (speaks()) put(stdout, help);
      return 0;
    }
    recorder.start(record);

    Summary summary;
    {
      const ProgressBar::Style style = quiet || !speaks()           ? ProgressBar::Style::kNone
                                       : isatty(STDERR_FILENO) != 0 ? ProgressBar::Style::kBar
                                       : company != nullptr         ? company->progress_style()
                                                                    : ProgressBar::Style::kNone;
      ProgressBar bar(style);
      if (style != ProgressBar::Style::kNone) context.progress = std::ref(bar);
      summary = job(context);
    }
    recorder.finish(summary);
    if (!speaks()) return 0;
    for (const std::string& failure : summary.failures) fail(failure, kBadInput);
    print(summary, json, quiet);
    return summary.failures.empty() ? 0 : kBadInput;
  } catch (const InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const Cancelled& error) {
    fail(error.what(), kFailure);
    if (company != nullptr) company->leave();
    // Dying of the signal, rather than exiting, is what stops a shell's loop too.
    std::raise(received_signal);
    return kFailure;
  } catch (const std::bad_alloc&) {
    return fail("out of memory", kFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailure);
  }
}

}  // namespace smalti
