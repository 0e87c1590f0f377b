// CUDA's compiler, and the cache of programs.
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "gpu/cuda_compiler.h"
#include "gpu/program_cache.h"
#include "support/files.h"

namespace smalti {
namespace {

#ifdef SMALTI_CUDA
TEST(Gpu, CudasLogTellsWhichKernelSpills) {
  const std::string samples =
#include "samples.cl.inc"
      ;
  // Two groups of 1,024 threads leave each 32 registers.
  const std::string crowded = R"(
    KERNEL(1024, 2) void crowded(float* data, int steps) {
      float v[48];
      UNROLL for (int i = 0; i < 48; ++i) v[i] = data[i * 1024 + THREAD_INDEX];
      while (steps-- > 0) UNROLL for (int i = 0; i < 48; ++i) v[i] *= v[(i + 7) % 48];
      UNROLL for (int i = 0; i < 48; ++i) data[i * 1024 + THREAD_INDEX] = v[i];
    })";
  const auto kernels = gpu::kernel_usage(gpu::compile_for_cuda(samples + crowded, 90).log);
  ASSERT_EQ(kernels.size(), 4);
  for (const gpu::KernelUsage& kernel : kernels) {
    EXPECT_EQ(kernel.spills(), kernel.name == "crowded") << kernel.name;
    EXPECT_THAT(kernel.registers, testing::AllOf(testing::Gt(0), testing::Le(32)));
  }
  EXPECT_THAT([] { gpu::compile_for_cuda("void f() { nonsense; }", 90); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("nonsense")));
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
