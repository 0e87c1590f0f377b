// bench-volume THREADS IN [OUT]: the seconds that it takes to read a volume, and to write it.
#include <fmt/format.h>

#include <cstdio>

#include "core/execution.h"
#include "smalti/volume_file.h"

int main(int argc, char** argv) try {
  using namespace smalti;
  if (argc != 3 && argc != 4) {
    fmt::print(stderr, "Usage: bench-volume THREADS IN [OUT]\n");
    return 2;
  }
  run_job({.threads = std::stoi(argv[1])}, [&] {
    const Stopwatch reading;
    const Volume volume = read_volume(argv[2]);
    fmt::print("read {} in {:.3f} s\n", fmt::join(volume.grid.size, " x "), reading.seconds());
    if (argc == 3) return;
    const Stopwatch writing;
    write_volume(argv[3], volume);
    fmt::print("wrote it in {:.3f} s\n", writing.seconds());
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
