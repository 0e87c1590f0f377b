#include "core/execution.h"
#include "io/extension.h"
#include "smalti/filter_files.h"
#include "workflows/depth/depth_input.h"
#include "workflows/depth/filter_job.h"
#include "workflows/depth/samples.h"

namespace smalti {
namespace {

using namespace filter_files;

struct Slot : FilterSlot {
  DepthPixels pixels;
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
        input_(files, !options.qp, context) {}

  DepthReport run() {
    const FilterJob<Slot> job{
        input_.depth(),
        input_.guide(),
        output_format(),
        uses_guide_times(),
        [&](Slot& slot) { input_.load(slot.frames, slot.pixels, report_.warnings); },
        [&](Slot& slot) { filter(slot); }};
    job.run(files_, report_, context_);
    report_.summary.qp = qp_.value();
    report_.summary.noise = noise_.value();
    return report_;
  }

 private:
  bool uses_guide_times() const {
    return !input_.depth().has_own_times() && input_.colour().has_own_times();
  }

  /// YUV stays YUV with its tags, so that whatever read the input reads the output alike.
  VideoFormat output_format() const {
    VideoFormat format = input_.depth().format();
    const VideoFormat& guide = input_.colour().format();
    const Rectangle area = input_.guide_area();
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

  void filter(Slot& slot) {
    if (slot.frames[0].index == 0) {
      const PhotoShape shape = shape_of(slot.pixels.plane.depth());
      report_.input_width = shape.width;
      report_.input_height = shape.height;
    }
    const Stopwatch watch;
    const DepthSummary summary =
        input_.filter(filter_, slot.frames, slot.pixels, slot.result.samples);
    add_frame(report_, summary, watch.seconds());
    report_.summary.source = summary.source;
    report_.summary.invalid += summary.invalid;
    qp_.add(summary.qp);
    noise_.add(summary.noise);
  }

  const DepthFiles& files_;
  const Context& context_;
  DepthFilter filter_;
  DepthInput input_;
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
  DepthReport report;
  run_job(context, [&] { report = DepthJob(files, options, context).run(); });
  report.seconds = watch.seconds();
  return report;
}

}  // namespace smalti
