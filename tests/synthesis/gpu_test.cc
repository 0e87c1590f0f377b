// What only the GPU path has: device names, limits, the compiler and its cache.
#include <cstdlib>
#include <filesystem>

#include "gpu/cuda_compiler.h"
#include "gpu/program_cache.h"
#include "methods/synthesis/gpu/shape.h"
#include "support/expect.h"
#include "support/files.h"
#include "synthesis/atlas.h"

namespace smalti {
namespace {

synthesis::Job job_with(const Extent& patch, const Extent& search, bool adaptive) {
  static const SynthesisInput kInput;
  return {.input = kInput, .search = search, .patch = patch, .adaptive = adaptive};
}

TEST(Gpu, AMissingDeviceIsAnError) {
  const TexturedAtlas atlas({4, 4, 4}, 1);
  Context context;
  const auto run = [&] { synthesize(atlas.input(), {}, context); };
  for (const char* id : {"cuda:999", "opencl:999"}) {
    context.device = id;
    EXPECT_THAT(run, Refuses("no device", id));
  }
  for (const char* id : {"gpu", "cuda:", "cuda:-1", ""}) {
    context.device = id;
    EXPECT_THAT(run, Refuses("device must be"));
  }
}

TEST(Gpu, KernelsStayWithinSmallLimits) {
  const gpu::Limits limits{.local_memory = 16 << 10, .group_size = 64};
  for (const int patch : {1, 3, 5, 7}) {
    for (const int search : {1, 9, 63}) {
      const auto shape = synthesis::fit_gpu_kernel(
          job_with({patch, patch, patch}, {search, search, search}, true), limits);
      EXPECT_LE(shape.local_memory, limits.local_memory);
      EXPECT_LE(shape.group_size, limits.group_size);
    }
  }
  EXPECT_THAT(
      [&] {
        synthesis::fit_gpu_kernel(job_with({11, 11, 11}, {9, 9, 9}, true), limits);
      },
      Refuses("11x11x11 is too large"));
}

#ifdef SMALTI_CUDA
TEST(Gpu, TheUsualCudaKernelsKeepTheirArraysInRegisters) {
  const auto stack_bytes = [](bool adaptive) {
    const gpu::Limits h100{.local_memory = 227 << 10, .group_size = 1024, .shuffle_width = 32};
    const auto shape = synthesis::fit_gpu_kernel(job_with({3, 3, 3}, {9, 9, 9}, adaptive), h100);
    const std::string log = gpu::compile_for_cuda(shape.text, 90).log;
    return std::stoi(log.substr(log.rfind(' ', log.find(" bytes stack frame") - 1)));
  };
  EXPECT_EQ(stack_bytes(false), 0);
  // The default trades a few spills for twice the threads. Its arrays alone would take 512 bytes.
  EXPECT_LT(stack_bytes(true), 400);
}
#endif

using ProgramCache = FolderTest;

TEST_F(ProgramCache, CompilesOnceAndSurvivesDamage) {
  setenv("XDG_CACHE_HOME", folder().c_str(), 1);
  int compiled = 0;
  const std::string program("\0binary\n", 8);
  const auto fetch = [&](const char* key) {
    return gpu::cached_program(key, [&] { return ++compiled, program; });
  };
  EXPECT_EQ(fetch("a"), program);
  EXPECT_EQ(fetch("a"), program);
  EXPECT_EQ(compiled, 1);
  for (const auto& entry : std::filesystem::directory_iterator(folder() / "smalti")) {
    std::filesystem::resize_file(entry, entry.file_size() - 1);
  }
  EXPECT_EQ(fetch("a"), program);
  EXPECT_EQ(fetch("b"), program);
  EXPECT_EQ(compiled, 3);
  unsetenv("XDG_CACHE_HOME");
}

}  // namespace
}  // namespace smalti
