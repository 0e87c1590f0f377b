// In the program without MPI, starting a transport means becoming the program that has it.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "workflows/cluster/transport.h"

namespace smalti::cluster {

std::unique_ptr<Transport> start_transport(const Launch& /*launch*/, char** arguments) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe").string() + "-mpi";
  arguments[0] = program.data();
  execv(program.c_str(), arguments);
  const int error = errno;
  refuse_launch(fmt::format(
      "a launcher started several copies, but {}",
      error == ENOENT
          ? "Smalti was built without MPI; install it, such as libopenmpi-dev, and build again"
          : fmt::format("{} cannot start: {}", program, std::generic_category().message(error))));
}

}  // namespace smalti::cluster
