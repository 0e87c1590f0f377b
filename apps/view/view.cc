#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "command.h"
#include "core/option_types.h"
#include "smalti/error.h"
#include "workflows/view/server.h"
#include "workflows/view/views.h"

namespace smalti {
namespace {

/// Returns once xdg-open does, which may be when the browser is closed. The browser gets a session
/// of its own, so that Ctrl-C does not end it.
bool open_browser(std::string address) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::string program = "xdg-open";
  char* const arguments[] = {program.data(), address.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  int status = 0;
  return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) {
  using namespace smalti;
  view::ViewFiles files;
  int port = 0;
  bool no_browser = false;
  const Command command{
      .name = "smalti view",
      .purpose = "Shows a result in the browser, from a server on this machine, until Ctrl-C.",
      .operands = {{"PATH",
                    "A .sqlite of nuclei or a slide; a photo or a data set; a volume; or depth",
                    files.path}},
      .options = {option_table(files),
                  {integer_option("port", "The port on 127.0.0.1; 0 means any that is free", port,
                                  0, 65535),
                   flag_option("no-browser", "Only print the address", no_browser)}}};
  return command.run(argc, argv, [&](const Context& context) {
    const view::View shown = view::open_view(files, context);
    view::Server server(shown.routes, port, context);
    for (const std::string& warning : shown.warnings) fmt::print(stderr, "warning: {}\n", warning);
    fmt::print("{}\n", server.address());
    if (std::fflush(stdout) != 0) throw Error("cannot write to stdout");
    if (!no_browser) {
      std::thread([ticket = server.issue_ticket()] {
        if (!open_browser(ticket)) std::fputs("No browser started: open that address.\n", stderr);
      }).detach();
    }
    server.run();
    return Summary{.json = {{"address", server.address()}, {"warnings", shown.warnings}}};
  });
}
