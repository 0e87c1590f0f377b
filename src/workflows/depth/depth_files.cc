#include <fmt/format.h>

#include "core/execution.h"
#include "io/video/extension.h"
#include "smalti/error.h"
#include "smalti/filter_files.h"
#include "workflows/depth/depth_plane.h"
#include "workflows/depth/file_options.h"
#include "workflows/depth/filter_job.h"
#include "workflows/depth/samples.h"

namespace smalti {
namespace {

using namespace filter_files;

struct Slot : FilterSlot {
  DepthPlane plane;
  Picture picture;
  std::optional<double> stream_qp;
};

class Mean {
 public:
  void add(std::optional<double> value) {
    sum_ += value.value_or(0);
    count_ += value ? 1 : 0;
  }
  std::optional<double> value() const {
    return count_ > 0 ? std::optional(sum_ / count_) : std::nullopt;
  }

 private:
  double sum_ = 0;
  double count_ = 0;
};

class DepthJob {
 public:
  DepthJob(const DepthFiles& files, const DepthOptions& options, const Context& context)
      : files_(files),
        context_(context),
        filter_(options, without_progress(context)),
        depth_({files.input, files.input_hints, parse_rate(files.fps), "", true, !options.qp},
               context),
        guide_(open_guide(files, context)) {
    if (!files.packed) return;
    depth_part_ = files.packed == Packing::kDepthColour ? Part::kLeft : Part::kRight;
    guide_part_ = files.packed == Packing::kDepthColour ? Part::kRight : Part::kLeft;
  }

  DepthReport run() {
    const FilterJob<Slot> job{depth_,
                              guide_.get(),
                              output_format(),
                              uses_guide_times(),
                              [&](Slot& slot) { load(slot); },
                              [&](Slot& slot) { filter(slot); }};
    job.run(files_, report_, context_);
    report_.summary.qp = qp_.value();
    report_.summary.noise = noise_.value();
    return report_;
  }

 private:
  const FrameSource& colour() const { return guide_ ? *guide_ : depth_; }
  bool uses_guide_times() const { return !depth_.has_own_times() && colour().has_own_times(); }

  /// YUV stays YUV with its tags, so that whatever read the input reads the output alike.
  VideoFormat output_format() const {
    VideoFormat format = depth_.format();
    const VideoFormat& guide = colour().format();
    const Rectangle area = part_of(guide.width, guide.height, guide_part_, colour().name());
    format.width = area.width;
    format.height = area.height;
    if (uses_guide_times()) {
      format.time_base = guide.time_base;
      format.frame_rate = guide.frame_rate;
    }
    format.samples.alpha = false;
    if (format.samples.model != ColourModel::kYuv || !is_video_output(files_.output) ||
        lower_extension(files_.output) == ".yuv") {
      format.samples = {.bits = format.samples.bits};
    }
    return format;
  }

  void load(Slot& slot) {
    const SourceFrame& frame = slot.frames[0];
    const auto load_depth = [&] {
      slot.plane.load(depth_, frame, depth_part_);
      if (frame.still == nullptr) slot.stream_qp = frame.video.qp();
      if (frame.index == 0) warn_of_colour(depth_, frame, depth_part_, report_.warnings);
    };
    if (!guide_ && frame.still != nullptr) {
      load_depth();
      slot.picture = to_picture(slot.plane.stored());
      return;
    }
    parallel_for(2, [&](std::size_t task) {
      if (task == 0) return load_depth();
      colour().load_picture(slot.frames[guide_ ? 1 : 0], slot.picture);
    });
  }

  void filter(Slot& slot) {
    const std::string guide_name = frame_name(colour(), slot.frames[guide_ ? 1 : 0]);
    const PictureView guide = slot.picture.view().crop(
        part_of(slot.picture.width(), slot.picture.height(), guide_part_, guide_name));
    // FFmpeg gives none for the last frame of MPEG-1 and 2.
    if (slot.stream_qp) stream_qp_ = slot.stream_qp;
    const auto run_filter = [&]<class T>(const Image<T>& depth) {
      if (slot.frames[0].index == 0) {
        report_.input_width = depth.width();
        report_.input_height = depth.height();
      }
      const DepthFrame<T> frame{depth, guide, stream_qp_, coded_bits(depth_, slot.plane.depth())};
      return filter_.next(frame, reshape<T>(slot.result.samples, guide.width, guide.height, 1));
    };
    try {
      const Stopwatch watch;
      const DepthSummary summary = std::visit(run_filter, slot.plane.depth());
      add_frame(report_, summary, watch.seconds());
      report_.summary.source = summary.source;
      report_.summary.invalid += summary.invalid;
      qp_.add(summary.qp);
      noise_.add(summary.noise);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} with {}: {}", frame_name(depth_, slot.frames[0]), guide_name,
                                   error.what()));
    }
  }

  const DepthFiles& files_;
  const Context& context_;
  DepthFilter filter_;
  FrameSource depth_;
  std::unique_ptr<FrameSource> guide_;
  Part depth_part_ = Part::kWhole;
  Part guide_part_ = Part::kWhole;
  std::optional<double> stream_qp_;
  Mean qp_;
  Mean noise_;
  DepthReport report_;
};

}  // namespace

DepthReport filter_depth_files(const DepthFiles& files, const DepthOptions& options,
                               const Context& context) {
  const Stopwatch watch;
  DepthFiles checked = files;
  validate(option_table(checked));
  if (files.guide.empty() != files.packed.has_value()) {
    throw InputError("give either --guide, or --packed if the colour is beside the depth");
  }
  require_one_stdin({files.input, files.guide});
  DepthReport report;
  run_job(context, [&] { report = DepthJob(files, options, context).run(); });
  report.seconds = watch.seconds();
  return report;
}

}  // namespace smalti
