#include <fmt/format.h>

#include <utility>

#include "core/execution.h"
#include "smalti/error.h"
#include "smalti/filter_files.h"
#include "workflows/depth/file_options.h"
#include "workflows/depth/filter_job.h"
#include "workflows/depth/samples.h"

namespace smalti {
namespace {

using namespace filter_files;

struct Slot : FilterSlot {
  StoredImage image;
  StoredImage guide;
};

bool is_yuv(const FrameSource& source) {
  return source.format().samples.model == ColourModel::kYuv;
}

/// Grey and RGB as they are stored, and YUV in 8-bit RGB with any alpha.
void load_colours(const FrameSource& source, const SourceFrame& frame, StoredImage& out) {
  const VideoFormat& format = source.format();
  const int channels = format.samples.channels();
  if (!is_yuv(source)) return source.load_samples(frame, channels, out);
  frame.video.to_rgb(reshape<std::uint8_t>(out.samples, format.width, format.height, channels));
}

class BilateralJob {
 public:
  BilateralJob(const FilterFiles& files, BilateralOptions options, const Context& context)
      : files_(files),
        options_(std::move(options)),
        context_(context),
        input_({files.input, files.input_hints, parse_rate(files.fps), "", false}, context),
        guide_(open_guide(files, context)),
        keeps_yuv_(is_yuv(input_) && is_video_output(files.output)),
        is_joint_(guide_ || keeps_yuv_) {
    const int bits = weights().format().samples.bits;
    if (!options_.white && !is_yuv(weights()) && bits > 8 && bits < 16) {
      options_.white = (1 << bits) - 1;
    }
    if (input_.has_sound())
      report_.warnings.push_back("the sound of " + input_.name() + " is left out");
  }

  BilateralReport run() {
    const FilterJob<Slot> job{input_,
                              guide_.get(),
                              output_format(),
                              false,
                              [&](Slot& slot) { load(slot); },
                              [&](Slot& slot) { filter(slot); }};
    job.run(files_, report_, context_);
    return report_;
  }

 private:
  const FrameSource& weights() const { return guide_ ? *guide_ : input_; }

  VideoFormat output_format() const {
    const VideoFormat& format = input_.format();
    if (keeps_yuv_ || !is_yuv(input_)) return format;
    if (format.samples.bits > 8) {
      throw InputError(
          fmt::format("cannot write {}: stills cannot hold {}; a video such as .mkv can",
                      files_.output, describe(format.samples)));
    }
    return format.for_pictures(format.samples.channels());
  }

  void load(Slot& slot) const {
    const SourceFrame& guide_frame = slot.frames[guide_ ? 1 : 0];
    parallel_for(is_joint_ ? 2 : 1, [&](std::size_t task) {
      if (task == 1) return load_colours(weights(), guide_frame, slot.guide);
      if (!keeps_yuv_) return load_colours(input_, slot.frames[0], slot.image);
      input_.load_samples(slot.frames[0], input_.format().samples.channels(), slot.image);
    });
    slot.result.profile = slot.image.profile;
    if (!guide_) return;
    require_same_size(frame_name(input_, slot.frames[0]), shape_of(slot.image.samples),
                      frame_name(*guide_, guide_frame), shape_of(slot.guide.samples));
  }

  void filter(Slot& slot) {
    const BilateralGuide guide =
        std::visit([](const auto& image) { return BilateralGuide(image.view()); },
                   std::as_const(is_joint_ ? slot.guide : slot.image).samples);
    const PhotoShape shape = shape_of(slot.image.samples);
    if (slot.frames[0].index == 0) {
      report_.options = bilateral_defaults(options_, guide);
      // A strength that followed each frame would flicker, but a folder may hold unrelated photos.
      if (input_.kind() != FrameSource::Kind::kFolder || is_video_output(files_.output)) {
        options_.sigma_range = report_.options.sigma_range;
      }
    }
    const Context quiet =
        input_.kind() == FrameSource::Kind::kStill ? context_ : without_progress(context_);
    const Stopwatch watch;
    const BilateralSummary summary = std::visit(
        [&]<class T>(const Image<T>& image) {
          const auto out =
              reshape<T>(slot.result.samples, shape.width, shape.height, shape.channels);
          if (is_joint_) return joint_bilateral(image.view(), guide, out, options_, quiet);
          return bilateral(image.view(), out, options_, quiet);
        },
        slot.image.samples);
    add_frame(report_, summary, watch.seconds());
  }

  const FilterFiles& files_;
  BilateralOptions options_;
  const Context& context_;
  FrameSource input_;
  std::unique_ptr<FrameSource> guide_;
  /// Filtering YUV itself, with the weights of RGB, loses nothing to a conversion there and back.
  bool keeps_yuv_;
  bool is_joint_;
  BilateralReport report_;
};

}  // namespace

BilateralReport bilateral_files(const FilterFiles& files, const BilateralOptions& options,
                                const Context& context) {
  const Stopwatch watch;
  FilterFiles checked = files;
  validate(option_table(checked));
  require_one_stdin({files.input, files.guide});
  BilateralReport report;
  run_job(context, [&] { report = BilateralJob(files, options, context).run(); });
  report.seconds = watch.seconds();
  return report;
}

}  // namespace smalti
