#include "methods/saliency/gpu/gpu_back_end.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

#include "core/rounding.h"
#include "methods/saliency/gpu/kernels.h"
#include "methods/saliency/gpu/solver.h"
#include "methods/saliency/gpu/survey.h"

namespace smalti::salient {
namespace {

/// A hold on the device.
struct Turn {
  explicit Turn(const Context& context) : lease(gpu::open_device(context)) {}

  gpu::Lease lease;
  gpu::Device& device = lease.device;
  const Kernels& kernels = device.state<Kernels>();
  gpu::Buffer labels;
};

/// Each step takes its own turn, so that other photos have the device while the processor works on
/// this one. Only labels that did not come back keep it between steps.
class Gpu : public BackEnd {
 public:
  explicit Gpu(Context context) : context_(std::move(context)) {}

  Survey survey(const OpaquePicture& picture, const SeedGrid& grid, const Clustering& clustering,
                std::span<Centre> centres, Wanted wanted) override {
    width_ = picture.width();
    height_ = picture.height();
    const std::shared_ptr<Turn> turn = take_turn();
    turn->labels = room_for<std::int32_t>(turn->device, picture.source().pixels());
    Survey survey =
        survey_on(turn->device, picture, grid, clustering, centres, wanted, turn->labels, context_);
    kept_ = survey.segmentation.labels.empty() ? turn : nullptr;
    return survey;
  }

  Comparison compare(const Plane<float>& features, int neighbours,
                     std::optional<float> contrast_scale) override {
    const int count = features.width();
    const int k = std::min(neighbours, count - 1);
    const int edges = count * k;
    std::vector<int> words(2 * edges + count);
    const std::shared_ptr<Turn> turn = take_turn();
    gpu::Device& device = turn->device;
    const gpu::Buffer given = copy_to(device, std::span(features.row(0), features.row(5)));
    const gpu::Buffer found = room_for<int>(device, words.size());
    gpu::Kernel kernel = turn->kernels.compare;
    kernel.local_memory = sizeof(int) * (kernel.group_size + 2 * k);
    device.launch(kernel, count, given, found, count, static_cast<int>(features.stride()), k,
                  contrast_scale ? -std::numbers::log2e_v<float> / *contrast_scale : 0.0F);
    device.download(found, words);

    const auto to_float = [](int word) { return std::bit_cast<float>(word); };
    Comparison result{{.target{words.begin(), words.begin() + edges}}, Values(count)};
    for (int p = 1; p <= count; ++p) result.nearest.first.push_back(p * k);
    result.nearest.value.resize(edges);
    std::ranges::transform(std::span(words).subspan(edges, edges), result.nearest.value.begin(),
                           to_float);
    std::ranges::transform(std::span(words).last(count), std::begin(result.contrast), to_float);
    return result;
  }

  Solution solve(const Graph& graph, const Values& control, const Values& start, const Model& model,
                 bool want_energy) override {
    return solve_on(take_turn()->device, graph, control, start, model, want_energy, context_);
  }

  Image<std::uint8_t> paint(const Segmentation& segmentation,
                            std::span<const std::uint8_t> levels) override {
    // Labels that are here already are not worth another wait.
    if (!segmentation.labels.empty()) return BackEnd::paint(segmentation, levels);
    Image<std::uint8_t> map(width_, height_);
    const int pixels = width_ * height_;
    gpu::Device& device = kept_->device;
    const gpu::Kernel& kernel = kept_->kernels.paint;
    const gpu::Buffer painted = room_for<std::uint8_t>(device, pixels);
    device.launch(kernel, divide_up(pixels, kernel.group_size), kept_->labels,
                  copy_to(device, levels), painted, pixels);
    device.download(painted, map.samples());
    return map;
  }

 private:
  std::shared_ptr<Turn> take_turn() const {
    return kept_ ? kept_ : std::make_shared<Turn>(context_);
  }

  Context context_;
  std::shared_ptr<Turn> kept_;
  int width_ = 0;
  int height_ = 0;
};

}  // namespace

std::unique_ptr<BackEnd> gpu_back_end(const Context& context) {
  return std::make_unique<Gpu>(context);
}

}  // namespace smalti::salient
