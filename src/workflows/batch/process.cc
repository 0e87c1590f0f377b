#include "workflows/batch/process.h"

#include <fmt/format.h>
#include <glib.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <system_error>

#include "core/execution.h"
#include "io/file_writer.h"
#include "io/record/journal_lines.h"
#include "smalti/error.h"

namespace smalti::batch {
namespace {

[[noreturn]] void fail(const std::string& cause) { throw Error("cannot run a job: " + cause); }

File owned(int descriptor, const char* mode) {
  File file(descriptor >= 0 ? fdopen(descriptor, mode) : nullptr);
  if (!file) fail(std::generic_category().message(errno));
  return file;
}

File memory_file() { return owned(memfd_create("job", MFD_CLOEXEC), "r+"); }

void die_with(void* parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != *static_cast<pid_t*>(parent)) _exit(1);
}

struct Child {
  pid_t id = 0;
  File out;
};

Child start(const std::vector<std::string>& arguments, int errors, const Handover& handover) {
  std::vector<const char*> argv(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].c_str();
  const bool in_batch = handover.journal >= 0;
  const std::unique_ptr<gchar*, decltype(&g_strfreev)> environment(
      in_batch ? g_environ_setenv(g_get_environ(), record::kBatchVariable, "1", 1) : nullptr,
      g_strfreev);
  const File checksums = memory_file();
  record::append_text(fileno(checksums.get()), handover.checksum_lines);
  const std::array given{handover.journal, fileno(checksums.get())};
  const std::array numbers{record::kJournalDescriptor, record::kChecksumsDescriptor};
  pid_t parent = getpid();
  pid_t child = 0;
  int out = -1;
  g_autoptr(GError) error = nullptr;
  if (g_spawn_async_with_pipes_and_fds(nullptr, argv.data(), environment.get(),
                                       G_SPAWN_DO_NOT_REAP_CHILD, die_with, &parent, -1, -1, errors,
                                       given.data(), numbers.data(), in_batch ? given.size() : 0,
                                       &child, nullptr, &out, nullptr, &error) == 0) {
    fail(error->message);
  }
  return {child, owned(out, "r")};
}

std::string read_to_end(const Child& child, const Context& context) {
  constexpr int kMilliseconds = 50;
  std::string text;
  std::array<char, 1 << 16> piece;
  for (bool asked = false;;) {
    if (!asked && context.cancel != nullptr && *context.cancel) {
      asked = kill(child.id, SIGTERM) == 0;
    }
    pollfd waited{.fd = fileno(child.out.get()), .events = POLLIN};
    if (poll(&waited, 1, kMilliseconds) <= 0) continue;
    const ssize_t count = read(waited.fd, piece.data(), piece.size());
    if (count <= 0) return text;
    text.append(piece.data(), count);
  }
}

}  // namespace

Finished run_process(const std::vector<std::string>& arguments, const Context& context,
                     const Handover& handover) {
  const Stopwatch stopwatch;
  const File errors = memory_file();
  const Child child = start(arguments, fileno(errors.get()), handover);
  Finished finished{.out = read_to_end(child, context)};
  int status = 0;
  if (waitpid(child.id, &status, 0) < 0) fail(std::generic_category().message(errno));
  finished.seconds = stopwatch.seconds();
  finished.errors = record::read_text(fileno(errors.get()));
  if (status == 0) return finished;
  throw_if_cancelled(context);
  finished.ending = WIFSIGNALED(status)
                        ? fmt::format("the signal '{}'", strsignal(WTERMSIG(status)))
                        : fmt::format("exit status {}", WEXITSTATUS(status));
  return finished;
}

}  // namespace smalti::batch
