#include "workflows/cluster/launcher.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include "core/option_types.h"
#include "io/file_writer.h"
#include "smalti/error.h"

namespace smalti::cluster {
namespace {

std::string variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

std::optional<Launch> any_launch() {
  if (variable("SMALTI_MPI") == "0") return std::nullopt;
  std::optional<int> size = parse_integer(variable("OMPI_COMM_WORLD_SIZE"));
  // The shell of `srun --pty` has the variables of a step whose other tasks do not run this. The
  // tasks of an srun that is typed there inherit them, but not the terminal.
  if (!size && !variable("SLURM_PTY_PORT").empty() && File(std::fopen("/dev/tty", "re"))) {
    return std::nullopt;
  }
  // SLURM_NTASKS and SLURM_PROCID are no sign of srun: a batch script has them too.
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (!size) size = parse_integer(variable(name));
  }
  if (size || !variable("PMIX_RANK").empty()) return Launch{size};
  return std::nullopt;
}

}  // namespace

std::optional<Launch> find_launch() {
  const std::optional<Launch> launch = any_launch();
  return launch && launch->size == 1 ? std::nullopt : launch;
}

bool has_launcher() { return any_launch().has_value(); }

void refuse_launch(std::string_view cause) {
  throw InputError(fmt::format(
      "{}. If each copy is meant to work alone, on its own input and output, set SMALTI_MPI=0",
      cause));
}

void undo_default_binding() {
  if (!has_launcher() || variable("OMPI_MCA_orte_bound_at_launch").empty()) return;
  for (const std::string name :
       {"hwloc_base_binding_policy", "hwloc_base_cpu_list", "hwloc_base_cpu_set",
        "hwloc_base_slot_list", "orte_rankfile", "rmaps_base_cpus_per_rank"}) {
    if (!variable("OMPI_MCA_" + name).empty()) return;
  }
  // As in --map-by socket:PE=8.
  if (strcasestr(variable("OMPI_MCA_rmaps_base_mapping_policy").c_str(), "pe=") != nullptr) return;
  cpu_set_t cores;
  if (sched_getaffinity(getppid(), sizeof cores, &cores) == 0) {
    sched_setaffinity(0, sizeof cores, &cores);
  }
}

bool launcher_has_terminal() {
  std::error_code ignored;
  const std::string file =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), ignored);
  return file.starts_with("/dev/pts/") || file.starts_with("/dev/tty");
}

}  // namespace smalti::cluster
