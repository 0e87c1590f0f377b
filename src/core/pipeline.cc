#include "core/pipeline.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "core/execution.h"
#include "core/fork.h"

namespace smalti {
namespace {

using Steps = PipelineSteps<const std::size_t>;
using Step = std::function<void(const std::size_t&)>;

/// Fills all slots, and then takes them through one step after another.
void run_in_batches(const Steps& steps, std::size_t slots) {
  for (std::size_t filled = slots; filled == slots;) {
    for (filled = 0; filled < slots && steps.read(filled);) ++filled;
    if (steps.prepare) parallel_for(filled, steps.prepare);
    for (std::size_t slot = 0; steps.process && slot < filled; ++slot) steps.process(slot);
    if (steps.finish) parallel_for(filled, steps.finish);
    for (std::size_t slot = 0; steps.write && slot < filled; ++slot) steps.write(slot);
  }
}

}  // namespace

void run_numbered_slots(const Steps& steps, std::size_t slots) {
  if (!may_use(Runtime::kTbb)) return run_in_batches(steps, slots);

  using Mode = tbb::filter_mode;
  // Items leave in order and no more than `slots` are under way, so the next slot is always free.
  std::size_t started = 0;
  const auto read = [&](tbb::flow_control& flow) {
    const std::size_t slot = started++ % slots;
    if (!steps.read(slot)) flow.stop();
    return slot;
  };
  auto chain = tbb::make_filter<void, std::size_t>(Mode::serial_in_order, read);
  const auto append = [&](Mode mode, const Step& step) {
    if (!step) return;
    chain = chain & tbb::make_filter<std::size_t, std::size_t>(mode, [&](std::size_t slot) {
              step(slot);
              return slot;
            });
  };
  append(Mode::parallel, steps.prepare);
  append(Mode::serial_in_order, steps.process);
  append(Mode::parallel, steps.finish);
  const auto write = tbb::make_filter<std::size_t, void>(Mode::serial_in_order, [&](auto slot) {
    if (steps.write) steps.write(slot);
  });

  // Its own group: a failure in a sibling task must not cut the series short without a word.
  tbb::task_group_context group(tbb::task_group_context::isolated);
  // The caller may hold a GPU, so while it waits it must not take up a task that wants that GPU.
  tbb::this_task_arena::isolate([&] { tbb::parallel_pipeline(slots, chain & write, group); });
}

}  // namespace smalti
