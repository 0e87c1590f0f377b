#include "io/video/frame_pipeline.h"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <thread>
#include <vector>

#include "core/execution.h"
#include "smalti/error.h"
#include "support/forks.h"

namespace smalti {
namespace {

void check_order_and_frames() {
  constexpr int kFrames = 300;
  for (const int threads : {1, 0}) {
    int read = 0;
    std::atomic<int> under_way = 0;
    int most_under_way = 0;
    std::vector<int> processed, written;
    const PipelineSteps<int> steps{
        .read =
            [&](int& frame) {
              most_under_way = std::max(most_under_way, ++under_way);
              return (frame = read++) < kFrames;
            },
        .prepare =
            [](int& frame) {
              std::this_thread::sleep_for(std::chrono::microseconds(frame % 3 * 100));
            },
        .process = [&](int& frame) { processed.push_back(frame); },
        .finish =
            [](int& frame) {
              parallel_for(2, [&](std::size_t i) {
                if (i == 1) frame = -frame;
              });
            },
        .write =
            [&](int& frame) {
              written.push_back(-frame);
              --under_way;
            }};
    EXPECT_EQ(run_frames(steps, {}, {.threads = threads}), kFrames);
    std::vector<int> expected(kFrames);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(processed, expected);
    EXPECT_EQ(written, expected);
    EXPECT_LE(most_under_way, threads == 1 ? 1 : 8);
  }
}

TEST(FramePipeline, KeepsTheOrderAndFewFrames) {
  check_order_and_frames();
  EXPECT_TRUE(!kCanFork || passes_in_child(check_order_and_frames));
}

TEST(FramePipeline, AFailureOrACancelStopsAnEndlessVideo) {
  int frames = 0;
  PipelineSteps<int> steps{.read = [](int&) { return true; }};
  steps.write = [&](int&) {
    if (++frames == 20) throw InputError("bad frame");
  };
  EXPECT_THROW(run_frames(steps, {}, {}), InputError);

  std::atomic<bool> cancel = false;
  steps.write = [&](int&) { cancel = true; };
  EXPECT_THROW(run_frames(steps, {}, {.cancel = &cancel}), Cancelled);
}

TEST(FramePipeline, ProgressStopsAtTheEndOfAWrongEstimate) {
  int frames = 0;
  std::vector<double> shown;
  const Context context{.progress = [&](std::string_view, double done) { shown.push_back(done); }};
  EXPECT_EQ(run_frames<int>({[&](int&) { return ++frames <= 5; }}, {"frames", 2}, context), 5);
  EXPECT_EQ(shown, (std::vector{0.0, 0.5, 1.0}));
}

}  // namespace
}  // namespace smalti
