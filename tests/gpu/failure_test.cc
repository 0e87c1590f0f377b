// Work that fails after it was queued, on a driver that tells only the work's own event.
#include <gmock/gmock.h>

#include <deque>
#include <optional>

#include "gpu/device.h"

namespace smalti::gpu {
namespace {

struct Outcome : Event {
  explicit Outcome(bool failure) : fails(failure) {}
  double wait() override { return fails ? throw Error("it failed") : 0; }
  bool fails;
};

struct QuietDriver : BackEnd {
  explicit QuietDriver(const std::optional<Queue>& queue) : failing(queue) {}

  std::string name() const override { return "quiet"; }
  Limits limits() const override { return {.largest_buffer = 64, .group_size = 1}; }
  std::size_t free_memory() const override { return 1024; }
  std::unique_ptr<Module> compile(const std::string&) override { return nullptr; }
  std::unique_ptr<Memory> allocate(std::size_t) override { return std::make_unique<Memory>(); }
  std::byte* allocate_pinned(std::size_t bytes) override {
    return pinned.emplace_back(bytes).data();
  }
  Started upload(After, const Memory&, std::size_t, std::span<const std::byte>) override {
    return start(kUploads);
  }
  Started download(After, const Memory&, std::size_t, std::span<std::byte>) override {
    return start(kDownloads);
  }
  Started zero(After, const Memory&, std::size_t) override { return start(kKernels); }
  Started launch(After, const Launch&) override { return start(kKernels); }
  Started start(Queue queue) const { return std::make_unique<Outcome>(queue == failing); }

  const std::optional<Queue>& failing;
  std::deque<std::vector<std::byte>> pinned;
};

class QueuedFailure : public testing::Test {
 protected:
  std::optional<Queue> failing;
  Device device{"test:0", std::make_unique<QuietDriver>(failing)};
  std::mutex turn;
};

TEST_F(QueuedFailure, ReachesTheDownloadButNotTheNextJob) {
  const auto job = [&] {
    const Lease lease(device, turn, {});
    std::array values{1, 2};
    Function function;
    const Buffer result = device.allocate(sizeof values);
    device.launch({&function, 1}, 1, device.buffer_of(values), result);
    device.download(result, values);
  };
  for (const Queue queue : {kUploads, kKernels, kDownloads}) {
    failing = queue;
    EXPECT_THROW(job(), Error) << queue;
    failing.reset();
    EXPECT_NO_THROW(job()) << queue;
  }
}

TEST_F(QueuedFailure, LeavesNoWeightsBehind) {
  struct Weights {
    explicit Weights(Device& owner) : buffer(owner.buffer_of(std::array{4, 5})) {}
    Buffer buffer;
  };
  const Lease lease(device, turn, {});
  failing = kUploads;
  EXPECT_THROW(device.state<Weights>(), Error);
  EXPECT_THROW(device.state<Weights>(), Error);
  failing.reset();
  EXPECT_EQ(device.state<Weights>().buffer.bytes(), 2 * sizeof(int));
}

}  // namespace
}  // namespace smalti::gpu
