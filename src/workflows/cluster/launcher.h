// Whether mpirun, srun or the like started this process, told without starting MPI.
#pragma once

#include <optional>
#include <string_view>

namespace smalti::cluster {

struct Launch {
  /// How many copies were started, if the launcher says.
  std::optional<int> size;
};

/// Nothing for a process that is to run alone: one that no launcher started, such as a plain
/// command in a batch script; the only copy; or any with SMALTI_MPI=0.
std::optional<Launch> find_launch();

/// Whether a launcher started this process, even as the only copy, and SMALTI_MPI is not 0.
bool has_launcher();

/// Throws InputError for copies that cannot work together, with the way to run each alone.
[[noreturn]] void refuse_launch(std::string_view cause);

/// Unless told otherwise, Open MPI's mpirun binds a rank to one core or socket, as suits programs
/// without threads. This gives the process mpirun's own cores instead. A binding that the user
/// asked for stays. Call it before any thread starts.
void undo_default_binding();

/// Whether what this process prints on stderr is passed on to a terminal.
bool launcher_has_terminal();

}  // namespace smalti::cluster
