#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/execution.h"
#include "io/video/frame_pipeline.h"
#include "smalti/error.h"
#include "smalti/filter_files.h"
#include "workflows/depth/depth_plane.h"
#include "workflows/depth/file_options.h"
#include "workflows/depth/samples.h"

namespace smalti {
namespace {

using namespace filter_files;

enum Role { kResult, kTruth, kMask, kGuide, kRoles };

struct Slot {
  std::array<SourceFrame, kRoles> frames;
  std::array<DepthPlane, 2> planes;
  std::array<Image<float>, 2> depths;
  Picture mask;
  Picture guide;
};

/// Half of the brightest serves masks of 0 and 1, lossy ones, and Middlebury's, where 128 is
/// "hidden".
void load_mask(const FrameSource& source, const SourceFrame& frame, Picture& mask) {
  Image<float> levels;
  float least_white = 0;
  if (frame.still != nullptr || source.format().tags.range == ColourTags::Range::kFull) {
    DepthPlane plane;
    plane.load(source, frame);
    to_floats(plane.depth(), levels);
  } else {
    // In the limited range, black is not 0.
    Samples rgb;
    frame.video.to_rgb(
        reshape<std::uint8_t>(rgb, source.format().width, source.format().height, 3));
    to_floats(rgb, levels);
  }
  for (const float level : levels.samples()) least_white = std::max(least_white, 0.51F * level);
  const auto out = reshape(mask, levels.width(), levels.height(), 1);
  for (int y = 0; y < out.height; ++y) {
    for (int x = 0; x < out.width; ++x) out(x, y) = levels(x, y) > least_white ? 1 : 0;
  }
}

DepthScoreReport score(const DepthScoreFiles& files, const DepthScoreOptions& options,
                       const Context& context) {
  DepthScorer scorer(options, context);
  std::array<std::unique_ptr<FrameSource>, kRoles> sources;
  const auto open = [&](Role role, const FrameSource::Request& request) {
    sources[role] = std::make_unique<FrameSource>(request, context);
  };
  open(kResult, {files.result, files.hints});
  open(kTruth, {files.truth, files.hints});
  if (!files.mask.empty()) open(kMask, {files.mask, {files.hints.size}});
  if (!files.guide.empty()) {
    open(kGuide, {.path = files.guide,
                  .hints = inherit(files.guide_hints, files.hints),
                  .option_prefix = "guide-"});
  }
  require_same_scale(*sources[kResult], *sources[kTruth]);

  Picture still_mask;
  if (sources[kMask] && sources[kMask]->kind() == FrameSource::Kind::kStill) {
    SourceFrame frame;
    sources[kMask]->next(frame);
    load_mask(*sources[kMask], frame, still_mask);
    sources[kMask].reset();
  }
  Lockstep inputs(
      {sources[kResult].get(), sources[kTruth].get(), sources[kMask].get(), sources[kGuide].get()},
      context);
  DepthScoreReport report;
  const auto load = [&](Slot& slot) {
    parallel_for(kRoles, [&](std::size_t role) {
      if (!sources[role]) return;
      const SourceFrame& frame = slot.frames[role];
      if (role == kMask) return load_mask(*sources[role], frame, slot.mask);
      if (role == kGuide) return sources[role]->load_picture(frame, slot.guide);
      slot.planes[role].load(*sources[role], frame);
      to_floats(slot.planes[role].depth(), slot.depths[role]);
    });
  };
  const auto add = [&](Slot& slot) {
    const auto name = [&](Role role) { return frame_name(*sources[role], slot.frames[role]); };
    require_same_size(name(kResult), shape_of(slot.planes[kResult].depth()), name(kTruth),
                      shape_of(slot.planes[kTruth].depth()));
    for (const Role role : {kResult, kTruth}) {
      if (slot.frames[role].index > 0) continue;
      warn_of_colour(*sources[role], slot.frames[role], Part::kWhole, report.warnings);
    }
    scorer.add({slot.depths[kResult], slot.depths[kTruth],
                coded_bits(*sources[kTruth], slot.planes[kTruth].depth()),
                still_mask.empty() ? slot.mask : still_mask, slot.guide});
  };
  run_frames<Slot>({[&](Slot& slot) { return inputs.next(slot.frames); }, load, add},
                   {"scoring", inputs.expected_frames()}, context);
  report.scores = scorer.scores();
  return report;
}

}  // namespace

DepthScoreReport score_depth_files(const DepthScoreFiles& files, const DepthScoreOptions& options,
                                   const Context& context) {
  DepthScoreFiles checked = files;
  validate(option_table(checked));
  require_one_stdin({files.result, files.truth, files.mask, files.guide});
  DepthScoreReport report;
  run_job(context, [&] { report = score(files, options, context); });
  return report;
}

}  // namespace smalti
