#include "workflows/batch/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/execution.h"
#include "io/record/journal_lines.h"
#include "smalti/error.h"

namespace smalti::batch {
namespace {

constexpr int kCannotStart = 127;

int checked(int result) {
  if (result < 0) throw Error("cannot start a job: " + std::generic_category().message(errno));
  return result;
}

/// Its number is above those that a job is given, so that giving one cannot close another.
class Descriptor {
 public:
  explicit Descriptor(int opened)
      : number_(fcntl(checked(opened), F_DUPFD_CLOEXEC, record::kChecksumsDescriptor + 1)) {
    close(opened);
    checked(number_);
  }
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

/// The child's descriptor i is `given[i]`.
pid_t start(std::vector<std::string> arguments, const std::vector<int>& given, bool in_batch) {
  std::vector<std::string> variables;
  for (char** one = environ; *one != nullptr; ++one) variables.emplace_back(*one);
  if (in_batch) variables.push_back(fmt::format("{}=1", record::kBatchVariable));
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> environment = pointers_to(variables);
  const pid_t parent = getpid();
  const pid_t child = checked(fork());
  if (child > 0) return child;
  // posix_spawn cannot ask for this.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(kCannotStart);
  for (int i = 0; i < std::ssize(given); ++i) dup2(given[i], i);
  execve(argv[0], argv.data(), environment.data());
  _exit(kCannotStart);
}

std::string read_to_end(int descriptor, pid_t child, const Context& context) {
  constexpr int kMilliseconds = 50;
  std::string text;
  std::array<char, 1 << 16> piece;
  for (bool asked = false;;) {
    if (!asked && context.cancel != nullptr && *context.cancel) asked = kill(child, SIGTERM) == 0;
    pollfd waited{.fd = descriptor, .events = POLLIN};
    if (poll(&waited, 1, kMilliseconds) <= 0) continue;
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count <= 0) return text;
    text.append(piece.data(), count);
  }
}

}  // namespace

Finished run_process(const std::vector<std::string>& arguments, const Context& context,
                     const Handover& handover) {
  const Stopwatch stopwatch;
  const bool in_batch = handover.journal >= 0;
  const Descriptor nothing(open("/dev/null", O_RDONLY));
  const Descriptor errors(memfd_create("errors", 0));
  const Descriptor checksums(memfd_create("checksums", 0));
  const Descriptor journal(dup(in_batch ? handover.journal : nothing.get()));
  record::append_text(checksums.get(), handover.checksum_lines);
  std::array<int, 2> ends{};
  checked(pipe(ends.data()));
  const Descriptor from_child(ends[0]);
  pid_t child = 0;
  {
    const Descriptor out(ends[1]);
    static_assert(record::kJournalDescriptor == 3 && record::kChecksumsDescriptor == 4);
    child =
        start(arguments, {nothing.get(), out.get(), errors.get(), journal.get(), checksums.get()},
              in_batch);
  }
  Finished finished{.out = read_to_end(from_child.get(), child, context)};
  int status = 0;
  checked(waitpid(child, &status, 0));
  finished.seconds = stopwatch.seconds();
  finished.errors = record::read_text(errors.get());
  if (status == 0) return finished;
  throw_if_cancelled(context);
  finished.ending = WIFSIGNALED(status)
                        ? fmt::format("the signal '{}'", strsignal(WTERMSIG(status)))
                        : fmt::format("exit status {}", WEXITSTATUS(status));
  return finished;
}

}  // namespace smalti::batch
