// The device interface and the preludes, on each back end.
#include "gpu/device.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <numeric>

#include "gpu/gpu_count.h"
#include "support/devices.h"

namespace smalti::gpu {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kSamples =
#include "samples.cl.inc"
    ;

struct Scaling {
  int count;
  float factor;
};

using Interface = DeviceTest;

TEST_P(Interface, ProcessorsCountOnlyWhereThereIsNoGpu) {
  int all = 0;
  int gpus = 0;
  for (const DeviceEntry& entry : list_devices()) {
    if (!entry.id.starts_with(GetParam() + ':')) continue;
    ++all;
    gpus += open_device({.device = entry.id}).device.limits().is_processor ? 0 : 1;
  }
  EXPECT_EQ(count_gpus(GetParam()), gpus > 0 ? gpus : all);
  EXPECT_EQ(std::ssize(device_ids(GetParam() + ":all")), count_gpus(GetParam()));
  EXPECT_EQ(count_gpus("other"), 0);
}

TEST_P(Interface, TinyPipelineKeepsTheOrderOfTheCalls) {
  const Lease lease = open_device(context);
  Device& device = lease.device;
  const Kernel scale = device.program(kSamples).kernel("scale", 16);
  const Buffer values = device.allocate(20 * sizeof(float));
  device.zero(values);
  // More steps than a queue holds, each through a buffer that the step before has just dropped.
  for (int step = 1; step <= 300; ++step) {
    const Buffer terms = device.buffer_of(std::vector<float>(20, static_cast<float>(step)));
    device.launch(scale, 2, values, terms, Scaling{20, 1});
  }
  device.launch(scale, 2, values, Buffer(), Scaling{19, 2});
  device.launch(scale, 0, values, Buffer(), Scaling{20, 0});
  std::array<float, 3> last{};
  device.download(values, last, 17 * sizeof(float));
  EXPECT_THAT(last, ElementsAre(90300, 90300, 45150));
  EXPECT_GT(lease.kernel_seconds(), 0);
}

TEST_P(Interface, TinyGroupsShareLocalMemoryAndAtomics) {
  const Lease lease = open_device(context);
  Device& device = lease.device;
  std::vector<int> values(48);
  std::iota(values.begin(), values.end(), 1);
  std::array totals{1000, 0};
  const Buffer result = device.buffer_of(totals);
  device.launch(device.program(kSamples).kernel("gather", 16, 16 * sizeof(int)), 3,
                device.buffer_of(values), result);
  device.download(result, totals);
  EXPECT_THAT(totals, ElementsAre(1000 + 48 * 49 / 2, 48));
}

TEST_P(Interface, TinyArithmeticMeansTheSameEverywhere) {
  const Lease lease = open_device(context);
  Device& device = lease.device;
  constexpr unsigned kA = 0x80FF02F0;
  constexpr unsigned kB = 0xFE0381F5;
  std::array<int, 13> out{};
  const Buffer result = device.allocate(sizeof out);
  device.launch(device.program(kSamples).kernel("arithmetic", 1), 1, result, kA, kB, 2.5F);
  device.download(result, out);
  EXPECT_THAT(out, ElementsAre(1 + 128 * 254 + 255 * 3 + 2 * 129 + 240 * 245,
                               2 - 128 * 2 + 255 * 3 - 2 * 127 - 240 * 11,
                               3 + 128 * 2 - 3 - 2 * 127 + 16 * 11, 0x7EFC7F05, int(kA), 0x0381F580,
                               int(std::uint64_t{kA} * kB >> 32),
                               int(std::int64_t{int(kA)} * int(kB) >> 32), int(kB - kA),
                               std::popcount(kA) + 500, -5, 2, 805));
}

TEST_P(Interface, RowsTravelWithAnyStrideAndPitch) {
  const Lease lease = open_device(context);
  Device& device = lease.device;
  // The larger takes more slots than there are.
  for (const int height : {3, 6000}) {
    Image<std::uint16_t> from(1001, height, 3);
    std::iota(from.samples().begin(), from.samples().end(), 0);
    const ImageView<std::uint16_t> part = from.view().crop({2, 0, 997, height});
    constexpr std::size_t kPitch = 6016;
    const Buffer buffer = device.allocate(64 + kPitch * height);
    device.upload(buffer, part, 64, kPitch);

    std::array<std::uint16_t, 2> start{};
    device.download(buffer, start, 64 + 2 * kPitch);
    EXPECT_THAT(start, ElementsAre(part(0, 2, 0), part(0, 2, 1)));
    Image<std::uint16_t> to(998, height, 3);
    std::ranges::fill(to.samples(), 7);
    device.download(buffer, ImageView{to.row(height - 1), 997, height, 3, -998 * 3}, 64, kPitch);
    for (int y = 0; y < height; ++y) {
      ASSERT_TRUE(std::equal(part.row(y), part.row(y) + 997 * 3, to.row(height - 1 - y))) << y;
      ASSERT_EQ(to(997, y), 7);
    }
    EXPECT_THAT([&] { device.upload(buffer, part, 128, kPitch); },
                ThrowsMessage<Error>(HasSubstr("does not fit")));
  }
}

TEST_P(Interface, TinyBudgetMeansSmallerPieces) {
  context.device_memory = 0.01;
  const Lease lease = open_device(context);
  Device& device = lease.device;
  const auto job = [&](int size) {
    const Buffer first = device.allocate(size);
    const Buffer second = device.allocate(size);
    device.zero(second);
    std::vector<char> bytes(size, 1);
    device.download(second, bytes);
    EXPECT_THAT(bytes, Each(0));
  };
  EXPECT_EQ(device.fit(32008, 1, job), 4001);
  EXPECT_THAT([&] { device.fit(32000, 6000, job); },
              ThrowsMessage<Error>(HasSubstr("more than the 0.01 MB that it may take, even in")));
}

TEST_P(Interface, WhatTheDriverRefusesMeansSmallerPieces) {
  const Lease lease = open_device(context);
  if (!lease.device.label().ends_with("(mock)")) GTEST_SKIP() << "it needs the mock driver";
  EXPECT_EQ(lease.device.fit(600 << 20, 1, [&](int size) { lease.device.allocate(size); }),
            75 << 20);
}

TEST_P(Interface, StateOutlivesAJob) {
  struct Weights {
    explicit Weights(Device& device) : buffer(device.buffer_of(std::array{4, 5})) {}
    Buffer buffer;
  };
  const Weights* first = &open_device(context).device.state<Weights>();
  const Lease lease = open_device(context);
  EXPECT_EQ(&lease.device.state<Weights>(), first);
  std::array<int, 2> values{};
  lease.device.download(first->buffer, values);
  EXPECT_THAT(values, ElementsAre(4, 5));
}

TEST_P(Interface, AForkedChildIsRefused) {
  open_device(context);
  const pid_t child = fork();
  if (child == 0) {
    try {
      open_device(context);
    } catch (const Error& error) {
      _exit(std::string_view(error.what()).find("forked") == std::string_view::npos ? 2 : 0);
    }
    _exit(1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

SMALTI_TEST_ON(Interface, "cuda", "opencl");

}  // namespace
}  // namespace smalti::gpu
