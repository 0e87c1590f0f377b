// What the bilateral and the depth job share: getting each frame to the filter and to the output.
#pragma once

#include <fmt/format.h>

#include <array>
#include <functional>

#include "io/video/frame_pipeline.h"
#include "workflows/depth/frame_output.h"

namespace smalti::filter_files {

struct FilterSlot {
  std::array<SourceFrame, 2> frames;  ///< The input's and the guide's.
  StoredImage result;
};

/// Adds what a filter says of one frame, which took `seconds`.
void add_frame(FilterReport& report, const auto& summary, double seconds) {
  report.filter_seconds += seconds;
  report.device = summary.device;
  if (!summary.kernel_seconds) return;
  report.kernel_seconds = report.kernel_seconds.value_or(0) + *summary.kernel_seconds;
}

/// Slot derives from FilterSlot.
template <class Slot>
struct FilterJob {
  FrameSource& input;
  FrameSource* guide;
  VideoFormat output_format;
  bool uses_guide_times;
  std::function<void(Slot&)> load;    ///< Several frames at once.
  std::function<void(Slot&)> filter;  ///< In order. It sets `result`.

  /// Sets the report's size and frames, and adds to its warnings.
  void run(const FilterFiles& files, FilterReport& report, const Context& context) const {
    Lockstep inputs({&input, guide}, context);
    FrameOutput output(files, input, inputs.files(), output_format, context);
    const PipelineSteps<Slot> steps{
        .read =
            [&](Slot& slot) { return inputs.next(slot.frames) && output.claim(slot.frames[0]); },
        .prepare = load,
        .process = filter,
        .finish = [&](Slot& slot) { output.encode(slot.frames[0], slot.result); },
        .write =
            [&](Slot& slot) {
              output.append(slot.frames[0], slot.result.samples,
                            slot.frames[uses_guide_times ? 1 : 0].time);
            }};
    report.width = output_format.width;
    report.height = output_format.height;
    report.frames = run_frames(steps, {"filtering", inputs.expected_frames()}, context);
    output.commit(report.warnings);
    if (input.skipped().empty()) return;
    report.warnings.push_back(fmt::format("skipped {} in {} with no still's name, such as {}",
                                          input.skipped().size(), input.name(),
                                          input.skipped().front()));
  }
};

}  // namespace smalti::filter_files
