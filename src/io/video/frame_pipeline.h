// Reading, processing and writing frames at once, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "smalti/context.h"

namespace smalti {

/// The steps that each frame goes through, in this order. All but `read` may be left empty. A Slot
/// holds one frame's buffers; there are a few, and they are used again and again.
template <class Slot>
struct FrameSteps {
  std::function<bool(Slot&)> read;     ///< One frame at a time, in order; false after the last.
  std::function<void(Slot&)> prepare;  ///< Several frames at once.
  std::function<void(Slot&)> process;  ///< One frame at a time, in order.
  std::function<void(Slot&)> finish;   ///< Several frames at once.
  std::function<void(Slot&)> write;    ///< One frame at a time, in order.
};

struct FrameProgress {
  std::string stage;
  std::optional<std::int64_t> expected_frames;  ///< Without it, no progress is shown.
};

/// For the work on one frame, whose own progress would hide the video's.
inline Context without_progress(Context context) {
  context.progress = nullptr;
  return context;
}

namespace frame_pipeline {
std::size_t slot_count(const Context& context);
std::int64_t run(const FrameSteps<const std::size_t>& steps, const FrameProgress& progress,
                 const Context& context);
}  // namespace frame_pipeline

/// Returns the number of frames. Steps may call parallel_for, which shares the context's threads.
/// If a step throws or the job is cancelled, the others stop and the exception is rethrown.
template <class Slot>
std::int64_t run_frames(const FrameSteps<Slot>& steps, const FrameProgress& progress,
                        const Context& context) {
  std::vector<Slot> slots(frame_pipeline::slot_count(context));
  const auto by_index = [&]<class R>(const std::function<R(Slot&)>& step) {
    std::function<R(const std::size_t&)> indexed;
    if (step) indexed = [&](std::size_t slot) { return step(slots[slot]); };
    return indexed;
  };
  return frame_pipeline::run(
      {by_index(steps.read), by_index(steps.prepare), by_index(steps.process),
       by_index(steps.finish), by_index(steps.write)},
      progress, context);
}

}  // namespace smalti
