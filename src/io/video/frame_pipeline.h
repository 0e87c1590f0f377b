// Reading, processing and writing frames at once, in bounded memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "core/execution.h"
#include "core/pipeline.h"

namespace smalti {

struct FrameProgress {
  std::string stage;
  std::optional<std::int64_t> expected_frames;  ///< Without it, no progress is shown.
};

/// For the work on one frame, whose own progress would hide the video's.
inline Context without_progress(Context context) {
  context.progress = nullptr;
  return context;
}

/// run_pipeline() as a job that can be cancelled. Returns the number of frames.
template <class Slot>
std::int64_t run_frames(const PipelineSteps<Slot>& steps, const FrameProgress& progress,
                        const Context& context) {
  constexpr int kMostSlots = 8;
  const std::int64_t expected = progress.expected_frames.value_or(0);
  std::optional<Progress> shown;
  if (expected > 0) shown.emplace(context, progress.stage, expected);

  std::int64_t done = 0;
  PipelineSteps<Slot> watched = steps;
  watched.read = [&](Slot& slot) {
    throw_if_cancelled(context);
    return steps.read(slot);
  };
  watched.write = [&](Slot& slot) {
    if (steps.write) steps.write(slot);
    if (++done <= expected) shown->advance();
  };
  const int threads = thread_count(context);
  run_job(context,
          [&] { run_pipeline(watched, threads == 1 ? 1 : std::min(threads + 2, kMostSlots)); });
  return done;
}

}  // namespace smalti
