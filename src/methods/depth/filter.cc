// The steps for one frame: restore the depth at its own size, average it in time, enlarge it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/execution.h"
#include "core/image_checks.h"
#include "core/memory.h"
#include "methods/depth/damage.h"
#include "methods/depth/enlarge.h"
#include "methods/depth/hypothesis.h"
#include "methods/depth/kernels.h"
#include "methods/depth/network.h"
#include "methods/depth/options.h"
#include "methods/depth/samples.h"
#include "methods/depth/sensor.h"
#include "methods/depth/weights.h"
#include "smalti/depth.h"
#include "smalti/error.h"

namespace smalti {

using namespace depth;

namespace {

/// Below this quantiser the damage is less than rounding's.
constexpr double kLeastQp = 10;
/// A stream's quantiser is believed up to this far above the estimate. Predicted frames inherit
/// most of their pixels from frames that were coded more finely.
constexpr double kStreamMargin = 1;
/// Estimates below this are often too high, and there is next to nothing to gain.
constexpr double kLeastEstimate = 19;
/// Sensor depth's median distance counts as this many levels of 8 bits.
constexpr float kMedianLevels = 100;

struct Shape {
  int width = 0;
  int height = 0;
  int guide_width = 0;
  int guide_height = 0;
  int channels = 0;
  int sample_bytes = 0;
  int bits = 0;  ///< 0 for sensor depth.

  bool operator==(const Shape&) const = default;
  bool sensor() const { return bits == 0; }
  bool enlarges() const { return width != guide_width || height != guide_height; }
  float top() const { return static_cast<float>((1 << bits) - 1); }
  /// One level of 8 bits, in coded depth's own levels.
  float level() const { return static_cast<float>(1 << (bits - 8)); }
};

template <class T>
Shape checked_shape(const DepthFrame<T>& frame, ImageView<T> out, const DepthOptions& options) {
  require_image(frame.depth, 1, "the depth");
  require_image(frame.guide, 4, "the guide");
  require_image(out, 1, "the output");
  centred_grid(frame.depth.width, frame.depth.height, frame.guide);
  if (out.width != frame.guide.width || out.height != frame.guide.height) {
    throw InputError(fmt::format("the output is {} x {} pixels, but the guide {} x {}", out.width,
                                 out.height, frame.guide.width, frame.guide.height));
  }
  int bits = options.bits.value_or(frame.bits);
  if (sizeof(T) == 1) {
    if (bits != 0 && bits != 8)
      throw InputError(fmt::format("8-bit depth cannot have {} bits", bits));
    bits = 8;
  }
  if (bits != 0 && (bits < 8 || bits > 16)) {
    throw InputError(fmt::format("coded depth has 8 to 16 bits, not {}", bits));
  }
  if (bits == 0 && options.qp) {
    throw InputError(
        "qp is for coded depth, and 16-bit or float samples are taken for a sensor's; if a codec "
        "made them, give the option bits (--bits) with how many it had");
  }
  if (frame.stream_qp && !std::isfinite(*frame.stream_qp)) {
    throw InputError("the stream's qp is not a number");
  }
  return {frame.depth.width,    frame.depth.height, out.width, out.height,
          frame.guide.channels, sizeof(T),          bits};
}

/// A copy in a picture of the same shape.
PictureView kept(PictureView guide, Picture& room) {
  for (int y = 0; y < guide.height; ++y) {
    std::copy_n(guide.row(y), guide.width * guide.channels, room.row(y));
  }
  return room;
}

}  // namespace

class DepthFilter::State {
 public:
  State(const DepthOptions& options, Context context)
      : options_(options), context_(std::move(context)), workers_(context_) {
    check_options(options_);
    validate(option_table(context_));
    kernels_ = context_.device == "cpu" ? processor_kernels(workers_) : gpu_kernels(context_);
  }

  void reset() {
    coded_ = false;
    has_history_ = false;
    aligned_.reset();
  }

  template <class T>
  DepthSummary next(const DepthFrame<T>& frame, ImageView<T> out) {
    const Shape shape = checked_shape(frame, out, options_);
    if (!shape.sensor()) require_levels(frame.depth, shape.bits);
    if (shape != shape_) prepare(shape);
    DepthSummary summary;
    if (shape.sensor()) {
      summary.invalid = count_invalid(frame.depth);
      const ImageView<const float> result = filter_sensor(frame.depth, frame.guide, summary);
      ImageView<const T> input = frame.depth;
      const bool in_place =
          !shape.enlarges() && input.data == out.data && input.stride == out.stride;
      if (!in_place && overlap(input, out)) input = copied(input, spare_.view());
      store_readings(result, input, grid(frame.guide), options_.fill, out, workers_);
    } else {
      choose_qp(frame.depth, frame.stream_qp, summary);
      Source depth = frame.depth;
      if (!shape.enlarges() && !options_.temporal && overlap(frame.depth, out)) {
        copy(depth, Target{work_.view()}, workers_);
        depth = std::as_const(work_).view();
      }
      const PictureView guide =
          overlap(frame.guide, out) ? kept(frame.guide, guide_copy_) : frame.guide;
      filter_coded(depth, guide, *summary.qp, {out, 0, shape.top()});
    }
    kernels_->describe(summary);
    return summary;
  }

 private:
  /// Takes all the memory that frames of this shape can need. Pages that no step writes to are
  /// never mapped.
  void prepare(const Shape& shape) {
    shape_ = {};
    reset();
    const auto plane = [&](bool needed) {
      return needed ? Image<float>(shape.width, shape.height) : Image<float>();
    };
    const auto picture = [&](bool needed) {
      return needed ? Picture(shape.width, shape.height, shape.channels) : Picture();
    };
    const double bytes = 20.0 * shape.width * shape.height +
                         (shape.enlarges() ? 12.0 : 0.0) * shape.guide_width * shape.guide_height;
    if (bytes > 1e8) require_memory(bytes, "filtering this depth map");  // Asking reads files.
    work_ = plane(true);
    spare_ = plane(shape.sensor() || options_.temporal);
    history_ = plane(options_.temporal);
    old_guide_ = picture(options_.temporal);
    small_guide_ = picture(shape.enlarges());
    // Sensor depth is written only after the last use of the guide.
    guide_copy_ =
        shape.sensor() ? Picture() : Picture(shape.guide_width, shape.guide_height, shape.channels);
    enlarged_ = shape.enlarges() && shape.sensor()
                    ? Image<float>(shape.guide_width, shape.guide_height)
                    : Image<float>();
    workers_.reserve(std::max({network_scratch(network()), smoothing_scratch(),
                               hypothesis_scratch(hypothesis_scales(options_, 0).radius)}));
    shape_ = shape;
  }

  const Network& network() const {
    return options_.quality == DepthQuality::kHigh ? kHighNetwork : kFastNetwork;
  }

  Grid grid(PictureView guide) const {
    return aligned_.value_or(centred_grid(shape_.width, shape_.height, guide));
  }

  /// The guide at the depth's size. The samples' places are settled by the first frame that shows
  /// them, so that a video does not jitter.
  PictureView small_guide(const Source& depth, PictureView guide, float level) {
    if (!shape_.enlarges()) return guide;
    if (!aligned_) {
      aligned_ = align_grid(depth, shape_.sensor(), kEnlargingUnit * level, guide, grid(guide));
    }
    sample_guide(guide, grid(guide), small_guide_.view());
    return small_guide_;
  }

  void choose_qp(const Source& depth, std::optional<double> stream_qp, DepthSummary& summary) {
    if (options_.qp) {
      summary = {DepthStrengthSource::kOption, options_.qp};
      return;
    }
    const Damage damage = estimate_damage(depth, shape_.level());
    if (stream_qp) {
      summary = {DepthStrengthSource::kStream,
                 std::clamp(*stream_qp, 0.0, damage.qp + kStreamMargin)};
    } else {
      // Motion carries the grid of blocks away, so later frames may show it too faintly.
      coded_ = coded_ || damage.coded;
      summary = {DepthStrengthSource::kEstimate,
                 coded_ && damage.qp >= kLeastEstimate ? damage.qp : 0};
    }
  }

  void filter_coded(const Source& depth, PictureView guide, double qp, const Target& out) {
    const float level = shape_.level();
    const bool damaged = qp >= kLeastQp && options_.strength > 0;
    if (damaged) qp += 9 * std::log2(options_.strength);  // As coding_unit() has it.
    const float unit = damaged ? level * coding_unit(std::max(qp, 0.0)) : 0;
    const PictureView colours = small_guide(depth, guide, level);
    const bool direct = !shape_.enlarges() && !options_.temporal;
    const Target restored = direct ? out : Target{work_.view(), 0, shape_.top()};

    if (options_.preset == Preset::kPaper && options_.strength > 0 &&
        (damaged || has_own_scales(options_))) {
      const bool whole = shape_.sample_bytes < 4 && shape_.bits == 8;
      kernels_->filter_hypotheses(
          {depth, colours, hypothesis_scales(options_, damaged ? qp : 40), level, whole, false},
          restored);
    } else if (damaged) {
      kernels_->restore({network(), coding_condition(qp), unit}, depth, colours, restored);
    } else {
      copy(depth, restored, workers_);
    }
    if (direct) return;
    average_in_time(colours, {.sigma = 0.4F * unit});
    if (shape_.enlarges()) {
      enlarge(colours, guide, level, out);
    } else {
      copy(std::as_const(work_).view(), out, workers_);
    }
  }

  /// The result has no holes if it has been filled or enlarged.
  ImageView<const float> filter_sensor(const Source& depth, PictureView guide,
                                       DepthSummary& summary) {
    copy(depth, Target{work_.view()}, workers_);
    Noise noise = meter_.measure(work_, options_.depth_scale);
    summary.noise = noise.sigma;
    noise.sigma *= static_cast<float>(options_.strength);
    const float level = noise.median / kMedianLevels;
    const PictureView colours = small_guide(std::as_const(work_).view(), guide, level);
    const bool paper = options_.preset == Preset::kPaper;
    const auto fill = [&] {
      if (summary.invalid > 0) fill_holes(work_.view(), colours, spare_.view());
    };

    if (!paper && options_.strength > 0) {
      land_flying_pixels(work_, colours, noise, spare_.view(), workers_);
      std::swap(work_, spare_);
    }
    if (options_.fill) fill();
    if (paper && options_.strength > 0) {
      filter_sensor_hypotheses(colours, noise);
    } else if (noise.sigma > 0) {
      kernels_->smooth({work_, colours}, noise, 1, spare_.view());
      Noise rest = noise;
      rest.sigma *= 0.5F;
      kernels_->smooth({spare_, colours}, rest, 2, work_.view());
    }
    // Smooth errors, which the meter cannot see, flicker too.
    average_in_time(colours, {1.5F * noise.sigma, noise.median, noise.power});
    if (!shape_.enlarges()) return work_;

    // The network knows no holes. Those that are to stay are put back at the end.
    if (!options_.fill) fill();
    enlarge(colours, guide, level, Target{enlarged_.view()});
    keep_to_surfaces(work_, grid(guide), enlarged_.view(), workers_);
    return enlarged_;
  }

  /// The hypotheses are 255 steps up to the farthest reading.
  void filter_sensor_hypotheses(PictureView guide, const Noise& noise) {
    const float level = std::ranges::max(work_.samples()) / 255;
    if (!std::isnormal(level)) return;
    HypothesisScales scales = hypothesis_scales(options_, 40);
    if (!options_.truncation) scales.truncation = std::clamp(6 * noise.sigma / level, 1.5F, 255.0F);
    kernels_->filter_hypotheses({std::as_const(work_).view(), guide, scales, level, false, true},
                                Target{spare_.view()});
    std::swap(work_, spare_);
  }

  void average_in_time(PictureView guide, const Noise& noise) {
    if (!options_.temporal) return;
    if (std::exchange(has_history_, false) && noise.sigma > 0) {
      blend_in_time({work_, guide}, {history_, old_guide_}, noise, shape_.sensor(), spare_.view(),
                    workers_);
      std::swap(work_, spare_);
    }
    std::ranges::copy(work_.samples(), history_.row(0));
    kept(guide, old_guide_);
    has_history_ = true;
  }

  void enlarge(PictureView colours, PictureView guide, float level, const Target& out) {
    const Enlargement job{work_, colours, guide, grid(guide)};
    kernels_->enlarge({kEnlargingNetwork, enlarging_condition(job.grid), kEnlargingUnit * level},
                      job, out);
    flatten_slopes(job, level, out, workers_);
  }

  DepthOptions options_;
  Context context_;
  Workers workers_;
  std::unique_ptr<Kernels> kernels_;
  NoiseMeter meter_;
  Shape shape_;
  std::optional<Grid> aligned_;
  bool coded_ = false;  ///< A frame has clearly been through a codec.
  bool has_history_ = false;

  // At the depth's size. Each step leaves its result in work_.
  Image<float> work_;
  Image<float> spare_;
  Image<float> history_;
  Picture old_guide_;
  Picture small_guide_;
  // At the guide's size.
  Picture guide_copy_;  ///< For an output that overlaps the guide.
  Image<float> enlarged_;
};

DepthFilter::DepthFilter(const DepthOptions& options, const Context& context)
    : state_(std::make_unique<State>(options, context)) {}
DepthFilter::~DepthFilter() = default;
DepthFilter::DepthFilter(DepthFilter&&) noexcept = default;
DepthFilter& DepthFilter::operator=(DepthFilter&&) noexcept = default;

void DepthFilter::reset() { state_->reset(); }

template <class T>
DepthSummary DepthFilter::next(const DepthFrame<T>& frame, ImageView<T> out) {
  return state_->next(frame, out);
}

template <class T>
DepthSummary filter_depth(const DepthFrame<T>& frame, ImageView<T> out, const DepthOptions& options,
                          const Context& context) {
  return DepthFilter(options, context).next(frame, out);
}

template DepthSummary DepthFilter::next(const DepthFrame<std::uint8_t>&, ImageView<std::uint8_t>);
template DepthSummary DepthFilter::next(const DepthFrame<std::uint16_t>&, ImageView<std::uint16_t>);
template DepthSummary DepthFilter::next(const DepthFrame<float>&, ImageView<float>);
template DepthSummary filter_depth(const DepthFrame<std::uint8_t>&, ImageView<std::uint8_t>,
                                   const DepthOptions&, const Context&);
template DepthSummary filter_depth(const DepthFrame<std::uint16_t>&, ImageView<std::uint16_t>,
                                   const DepthOptions&, const Context&);
template DepthSummary filter_depth(const DepthFrame<float>&, ImageView<float>, const DepthOptions&,
                                   const Context&);

}  // namespace smalti
