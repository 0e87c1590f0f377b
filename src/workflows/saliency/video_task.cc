#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "io/video/frame_pipeline.h"
#include "io/video/video_reader.h"
#include "smalti/error.h"
#include "workflows/saliency/result_frames.h"
#include "workflows/saliency/task.h"

namespace smalti {
namespace {

/// The results that a video can have, in the order of kEachOutput.
enum Kind { kMap, kMask, kCutOut, kKinds };

struct Slot {
  std::int64_t index = 0;
  VideoFrame frame;
  Picture picture;
  SaliencyResult result;
  SaliencyFinding finding;
  std::array<Picture, kKinds> images;
};

using Writers = std::array<std::optional<ResultFrames>, kKinds>;

void finish_frame(Slot& slot, const Writers& writers, const Context& context) {
  if (writers[kMask]) slot.images[kMask] = object_mask(slot.result);
  if (writers[kCutOut]) slot.images[kCutOut] = cut_out(slot.picture, slot.result, context);
  slot.images[kMap] = std::move(slot.result.map);
  for (int kind = 0; kind < kKinds; ++kind) {
    if (const auto& writer = writers[kind]) writer->encode(slot.images[kind], slot.index);
  }
}

}  // namespace

Done run_video_task(const Task& task, const Job& job, const Context& context) {
  if (!task.outputs.crop.empty()) {
    throw InputError(fmt::format(
        "{} is a video, which --crop cannot take; --aspect alone reports each frame's crop",
        task.input.string()));
  }
  const Image<std::uint8_t> own_prior = read_prior(task.prior);
  const ImageView<const std::uint8_t> prior = own_prior.empty() ? job.prior : own_prior;
  VideoReader reader({task.input}, context);
  const VideoFormat format = reader.format();
  const double pixel_aspect = format.pixel_aspect.numerator > 0 ? format.pixel_aspect.value() : 1;
  Writers writers;
  for (int kind = 0; kind < kKinds; ++kind) {
    if (const std::string& path = task.outputs.*kEachOutput[kind]; !path.empty()) {
      writers[kind].emplace(path, format.for_pictures(kind == kCutOut ? 4 : 1), job.outputs,
                            context);
    }
  }

  Done done{{task.input, task.outputs, format.width, format.height}};
  const bool writes = std::ranges::any_of(writers, &std::optional<ResultFrames>::has_value);
  const bool reported = !writes || job.files.per_frame || job.files.aspect || job.files.energy;
  const Context silent = without_progress(context);
  VideoSaliency method(job.options);
  std::int64_t frames = 0;
  PipelineSteps<Slot> steps;
  steps.read = [&](Slot& slot) {
    std::optional<VideoFrame> frame = reader.read();
    if (!frame) return false;
    slot.frame = std::move(*frame);
    slot.index = frames++;
    return true;
  };
  steps.prepare = [&](Slot& slot) {
    if (slot.picture.empty()) {
      slot.picture = Picture(format.width, format.height, format.samples.alpha ? 4 : 3);
    }
    slot.frame.to_rgb(slot.picture.view());
  };
  steps.process = [&](Slot& slot) {
    slot.result = method.next({slot.picture, prior, job.files.energy}, silent);
  };
  steps.finish = [&](Slot& slot) {
    if (reported) slot.finding = finding_of(slot.result, job.files, pixel_aspect);
    slot.finding.time = static_cast<double>(slot.frame.time().start) * format.time_base.value();
    finish_frame(slot, writers, silent);
  };
  steps.write = [&](Slot& slot) {
    if (reported) done.item.findings.push_back(std::move(slot.finding));
    for (int kind = 0; kind < kKinds; ++kind) {
      if (auto& writer = writers[kind]) writer->append(slot.images[kind], slot.frame.time());
    }
  };
  done.item.frames = run_frames(steps, {task.input.filename(), reader.expected_frames()}, context);

  for (auto& writer : writers) {
    if (writer) std::ranges::copy(writer->close(), std::back_inserter(done.warnings));
  }
  for (auto& writer : writers) {
    if (writer) writer->commit();
  }
  return done;
}

}  // namespace smalti
