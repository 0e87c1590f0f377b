// Each step on a GPU: upload a band's rows as they are, launch, and download the result.
#include "methods/depth/kernels.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "core/execution.h"
#include "methods/depth/gpu/program.h"

namespace smalti::depth {
namespace {

using gpu::Band;
using gpu::Buffer;
using namespace on_gpu;

// Bytes for each pixel. The caller's are the most that a depth, a guide and a result take.
constexpr std::size_t kCallersBytes = 12;
constexpr std::size_t kPackedBytes = 8;
constexpr std::size_t kRecordBytes = 16;
constexpr std::size_t kStateBytes = 8;
constexpr std::size_t kNetworkBytes = 2 * kRecordBytes + kStateBytes + sizeof(float);

constexpr double kPassWork = 600;
/// For each tap, if every level has to be tried.
constexpr double kSearchWork = 1200;

int sample_bytes(const auto& views) {
  return std::visit([](auto view) { return static_cast<int>(sizeof(*view.data)); }, views);
}

/// One band of one step, with a margin all round it.
class BandRun {
 public:
  BandRun(gpu::Device& device, const Band& band, PictureView guide, int margin)
      : device_(device),
        program_(device.state<GpuProgram>()),
        band_(band),
        guide_(guide),
        margin_(margin),
        stride_(guide.width + 2 * margin) {}

  void restore(const Passes& passes, const FixedWeights& weights, const Source& depth,
               const Target& out) {
    const Buffer samples = upload(depth);
    run_passes(passes, weights, out, program_.start, samples, upload(guide_),
               rows(sample_bytes(depth)));
  }

  void enlarge(const Passes& passes, const FixedWeights& weights, const Enlargement& job,
               const Target& out) {
    std::vector<Between> places;
    const auto add_places = [&](const Axis& axis, int first, int count) {
      for (int pixel = first; pixel < first + count; ++pixel) {
        const double sample = axis.sample_at(pixel);
        places.push_back({static_cast<int>(std::floor(sample)),
                          static_cast<float>(sample - std::floor(sample))});
      }
    };
    add_places(job.grid.x, 0, guide_.width);
    add_places(job.grid.y, band_.top, band_.read_rows);

    const int last = job.depth.height - 1;
    const int top = std::clamp(places[guide_.width].sample - 1, 0, last);
    const int count = std::clamp(places.back().sample + 2, 0, last) - top + 1;
    const int room =
        std::clamp(static_cast<int>(band_.read_room / job.grid.y.step) + 5, count, last + 1);
    BandRun small(device_, {top, count, room, top, count, room}, job.small_guide, 0);
    const Buffer samples = small.packed(job.depth, 1, Colours::kOpponent);
    const Buffer table = device_.allocate(sizeof(Between) * (guide_.width + band_.read_room));
    device_.upload(table, places);
    run_passes(passes, weights, out, program_.start_enlarged, samples, small.rows(0), table,
               upload(guide_), rows(0));
  }

  void filter_hypotheses(const HypothesisJob& job, const std::vector<float>& nearness,
                         const Target& out) {
    const Scales scales{job.scales.radius, job.whole ? 1 : 0, job.holes ? 0.0F : -1.0F,
                        job.scales.octaves_per_colour(), job.scales.truncation};
    filter(program_.filter_hypotheses, packed(job.depth, 1 / job.level, Colours::kRgb), out,
           job.level, device_.buffer_of(nearness), scales);
  }

  void smooth(const Source& depth, const Smoothing& noise, const Target& out) {
    filter(program_.smooth, packed(depth, 1, Colours::kOpponent), out, 1, noise);
  }

 private:
  Rows rows(int bytes) const {
    return {guide_.width, band_.top, band_.read_rows, bytes, guide_.channels};
  }

  /// The band, and so much of its margin.
  Region region(int margin) const {
    return {guide_.width + 2 * margin, band_.rows + 2 * margin, (margin_ - margin) * (stride_ + 1),
            stride_};
  }

  std::size_t groups(const Region& part) const {
    return program_.tiles.groups(part.width, part.height);
  }

  Buffer plane(std::size_t pixel_bytes) {
    return device_.allocate(pixel_bytes * stride_ * (band_.room + 2 * margin_));
  }

  Buffer upload(const Source& image) {
    return std::visit([&](auto view) { return gpu::upload_rows(device_, view, band_); }, image);
  }

  Buffer room_for(const Target& out) {
    return device_.allocate(std::size_t{1} * sample_bytes(out.view) * guide_.width * band_.room);
  }

  static Output output(const Target& out, float scale) {
    return {sample_bytes(out.view), scale, out.least, out.most};
  }

  void download(const Buffer& result, const Target& out) {
    const Rectangle part{0, band_.first, guide_.width, band_.rows};
    std::visit([&](auto view) { device_.download(result, view.crop(part)); }, out.view);
  }

  Buffer packed(const Source& depth, float scale, Colours colours) {
    Buffer pairs = plane(kPackedBytes);
    const Region all = region(margin_);
    device_.launch(program_.pack, groups(all), upload(depth), upload(guide_),
                   rows(sample_bytes(depth)), pairs, all, -margin_, band_.first - margin_, scale,
                   colours == Colours::kOpponent ? 1 : 0);
    return pairs;
  }

  void filter(const gpu::Kernel& kernel, const Buffer& pairs, const Target& out, float scale,
              const auto&... settings) {
    const Buffer result = room_for(out);
    device_.launch(kernel, groups(region(0)), pairs, result, region(0), output(out, scale),
                   settings...);
    download(result, out);
  }

  /// Each pass uses up as much of the margin as its taps reach.
  void run_passes(const Passes& passes, const FixedWeights& weights, const Target& out,
                  const gpu::Kernel& start, const auto&... sources) {
    Buffer records = plane(kRecordBytes);
    Buffer next = plane(kRecordBytes);
    const Buffer states = plane(kStateBytes);
    const Buffer inputs = plane(sizeof(float));
    const Buffer result = room_for(out);
    int margin = margin_;
    device_.launch(start, groups(region(margin)), sources..., records, states, inputs,
                   region(margin), -margin, band_.first - margin, 1 / passes.unit,
                   State(weights.start));
    const std::span<const Taps> taps = passes.network.taps;
    for (std::size_t i = 0; i < taps.size(); ++i) {
      margin -= reach(taps[i]);
      device_.launch(program_.filter_pass, groups(region(margin)), records, next, states, inputs,
                     result, region(margin),
                     i + 1 == taps.size() ? output(out, passes.unit) : Output{},
                     on_gpu::Pass(weights.passes[i], taps[i], stride_));
      std::swap(records, next);
    }
    download(result, out);
  }

  gpu::Device& device_;
  const GpuProgram& program_;
  Band band_;
  PictureView guide_;
  int margin_;
  int stride_;
};

class GpuKernels : public Kernels {
 public:
  explicit GpuKernels(const Context& context)
      : context_(context), label_(gpu::open_device(context).device.label()) {}

  void restore(const Passes& passes, const Source& depth, PictureView guide,
               const Target& out) override {
    const FixedWeights weights = fixed_weights(passes.network, passes.condition);
    run(guide, reach(passes.network), kNetworkBytes, kPassWork,
        [&](BandRun& band) { band.restore(passes, weights, depth, out); });
  }

  void enlarge(const Passes& passes, const Enlargement& job, const Target& out) override {
    const FixedWeights weights = fixed_weights(passes.network, passes.condition);
    const double samples = 1 / (job.grid.x.step * job.grid.y.step);
    run(job.guide, reach(passes.network), kNetworkBytes + 2 * kPackedBytes * samples, kPassWork,
        [&](BandRun& band) { band.enlarge(passes, weights, job, out); });
  }

  void filter_hypotheses(const HypothesisJob& job, const Target& out) override {
    const int radius = job.scales.radius;
    std::vector<float> nearness;
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        nearness.push_back(std::numbers::log2e_v<float> * job.scales.log_nearness(dx, dy));
      }
    }
    run(job.guide, radius, kPackedBytes, kSearchWork * static_cast<double>(nearness.size()),
        [&](BandRun& band) { band.filter_hypotheses(job, nearness, out); });
  }

  void smooth(const Frame& frame, const Noise& noise, int stride, ImageView<float> out) override {
    const Smoothing settings{stride, 1 / noise.median, noise.power,
                             1 / (kSmoothingSigmas * noise.sigma)};
    run(frame.guide, 2 * stride, kPackedBytes, kPassWork,
        [&](BandRun& band) { band.smooth(frame.depth, settings, Target{out}); });
  }

  void describe(DepthSummary& summary) override {
    summary.device = label_;
    summary.kernel_seconds = std::exchange(seconds_, 0);
  }

 private:
  void run(PictureView guide, int margin, double pixel_bytes, double pixel_work,
           const std::function<void(BandRun&)>& step) {
    const double width = guide.width + 2 * margin;
    const gpu::BandedJob job{"depth", guide.height, margin, (pixel_bytes + kCallersBytes) * width,
                             pixel_work * width};
    run_job(context_, [&] {
      const gpu::Lease lease = gpu::open_device(context_);
      gpu::filter_in_bands(lease.device, job, context_, [&](const Band& band) {
        BandRun rows(lease.device, band, guide, margin);
        step(rows);
      });
      seconds_ += lease.kernel_seconds();
    });
  }

  const Context& context_;
  std::string label_;
  double seconds_ = 0;
};

}  // namespace

std::unique_ptr<Kernels> gpu_kernels(const Context& context) {
  return std::make_unique<GpuKernels>(context);
}

}  // namespace smalti::depth
