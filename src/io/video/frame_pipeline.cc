#include "io/video/frame_pipeline.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "core/execution.h"
#include "core/fork.h"

namespace smalti::frame_pipeline {

std::size_t slot_count(const Context& context) {
  constexpr int kMost = 8;
  const int threads = thread_count(context);
  return threads == 1 || !may_use(Runtime::kTbb) ? 1 : std::min(threads + 2, kMost);
}

std::int64_t run(const FrameSteps<const std::size_t>& steps, const FrameProgress& progress,
                 const Context& context) {
  using Mode = tbb::filter_mode;
  const std::size_t slots = slot_count(context);
  const std::int64_t expected = progress.expected_frames.value_or(0);
  std::optional<Progress> shown;
  if (expected > 0) shown.emplace(context, progress.stage, expected);

  std::int64_t done = 0;
  const auto count_frame = [&](std::size_t) {
    if (++done <= expected) shown->advance();
  };
  if (!may_use(Runtime::kTbb)) {
    run_job(context, [&] {
      for (; steps.read(0); throw_if_cancelled(context)) {
        for (const auto* step : {&steps.prepare, &steps.process, &steps.finish, &steps.write}) {
          if (*step) (*step)(0);
        }
        count_frame(0);
      }
    });
    return done;
  }

  // Frames leave in order and no more than `slots` are under way, so the next slot is always free.
  std::size_t started = 0;
  const auto read = [&](tbb::flow_control& flow) {
    throw_if_cancelled(context);
    const std::size_t slot = started++ % slots;
    if (!steps.read(slot)) flow.stop();
    return slot;
  };
  auto chain = tbb::make_filter<void, std::size_t>(Mode::serial_in_order, read);
  const auto append = [&](Mode mode, const std::function<void(const std::size_t&)>& step) {
    if (!step) return;
    chain = chain & tbb::make_filter<std::size_t, std::size_t>(mode, [&](std::size_t slot) {
              step(slot);
              return slot;
            });
  };
  append(Mode::parallel, steps.prepare);
  append(Mode::serial_in_order, steps.process);
  append(Mode::parallel, steps.finish);
  append(Mode::serial_in_order, steps.write);

  const auto count = tbb::make_filter<std::size_t, void>(Mode::serial_in_order, count_frame);
  run_job(context, [&] {
    // Its own group: a failure in a sibling task must not cut the video short without a word.
    tbb::task_group_context group(tbb::task_group_context::isolated);
    // The caller may hold a GPU, so while it waits it must not take up a task that wants that GPU.
    tbb::this_task_arena::isolate([&] { tbb::parallel_pipeline(slots, chain & count, group); });
  });
  return done;
}

}  // namespace smalti::frame_pipeline
