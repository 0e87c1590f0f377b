// What only the GPU path has: device names, limits, and slabs.
#include "methods/synthesis/gpu/shape.h"
#include "support/devices.h"
#include "support/expect.h"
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
  for (const char* id : {"gpu", "cuda:", "cuda:-1", "", "cuda:0,", "cuda:0,0", "cpu:all"}) {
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

/// Long enough for several batches. It has kernel_test.cc's usual windows, and so its program.
class Slabs : public DeviceTest {
 protected:
  SynthesisResult run() const {
    return synthesize(atlas_.input(), {.search = Window(5, 3, 3), .patch = Window(3, 3, 3)},
                      context);
  }

 private:
  TexturedAtlas atlas_{{8, 20, 400}, 1};
};

TEST_P(Slabs, ShrinkWhenMemoryIsTakenDuringTheJob) {
  const SynthesisResult expected = run();
  context.device_memory = 2;
  gpu::Device& device = gpu::open_device(context).device;
  // Progress is reported under the job's lease, once it has planned for all of the budget.
  gpu::Buffer taken;
  context.progress = [&](std::string_view stage, double done) {
    if (stage != "matching patches") return;
    if (done == 0) taken = device.allocate(1'940'000);
    if (done == 1) taken = {};
  };
  EXPECT_EQ(run().voxels, expected.voxels);
}

TEST_P(Slabs, ThatCannotFitAreAnError) {
  context.device_memory = 0.01;
  EXPECT_THAT([&] { run(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("thinnest slab")));
}

TEST_P(Slabs, OnSeveralDevicesChangeNoBit) {
  if (gpu::device_ids(GetParam() + ":all").size() < 2) GTEST_SKIP() << "there is only one device";
  const SynthesisResult expected = run();
  context.device_memory = 0.3;
  for (const char* list : {":1,0", ":all"}) {
    context.device = GetParam() + list;
    const SynthesisResult result = run();
    EXPECT_EQ(result.voxels, expected.voxels);
    EXPECT_THAT(result.summary.device, testing::ContainsRegex(":0 .*:1 "));
  }
  EXPECT_THAT([&] { gpu::open_device(context); }, Refuses("one device"));
}

TEST_P(Slabs, LeaveTheDeviceUsableWhenCancelled) {
  const SynthesisResult expected = run();
  std::atomic<bool> cancel = false;
  context.device_memory = 0.3;
  context.cancel = &cancel;
  context.progress = [&](std::string_view, double done) { cancel = done > 0; };
  EXPECT_THROW(run(), Cancelled);
  context.cancel = nullptr;
  EXPECT_EQ(run().voxels, expected.voxels);
}

SMALTI_TEST_ON(Slabs, "cuda", "opencl");

}  // namespace
}  // namespace smalti
