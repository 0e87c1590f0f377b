// bench-heads DIR COUNT MILLIMETRES: an atlas of generated heads, each with mr, t2 and ct.
#include <fmt/format.h>

#include <cstdio>
#include <filesystem>

#include "smalti/volume_file.h"
#include "workflows/phantom/phantom.h"

int main(int argc, char** argv) try {
  using namespace smalti;
  if (argc != 4) {
    fmt::print(stderr, "Usage: bench-heads DIR COUNT MILLIMETRES\n");
    return 2;
  }
  const double spacing = std::stod(argv[3]);
  const auto voxels = [&](double length) { return static_cast<int>(length / spacing); };
  const Grid grid =
      centred_grid({voxels(192), voxels(240), voxels(200)}, {spacing, spacing, spacing});
  for (int seed = 1; seed <= std::stoi(argv[2]); ++seed) {
    const auto folder = std::filesystem::path(argv[1]) / fmt::format("head{:02}", seed);
    std::filesystem::create_directories(folder);
    const Phantom head = make_phantom(seed, grid);
    write_volume(folder / "mr.nii.gz", head.mr, VoxelType::kInt16);
    write_volume(folder / "t2.nii.gz", head.t2, VoxelType::kInt16);
    write_volume(folder / "ct.nii.gz", head.ct, VoxelType::kInt16);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
