#include "methods/saliency/gpu/gpu_back_end.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "core/rounding.h"
#include "methods/saliency/gpu/kernels.h"
#include "methods/saliency/gpu/solver.h"
#include "methods/saliency/gpu/survey.h"

namespace smalti::salient {
namespace {

class Gpu : public BackEnd {
 public:
  explicit Gpu(const Context& context)
      : context_(context),
        lease_(gpu::open_device(context)),
        device_(lease_.device),
        kernels_(device_.state<Kernels>()) {}

  Survey survey(const OpaquePicture& picture, const SeedGrid& grid, const Clustering& clustering,
                std::span<Centre> centres, Wanted wanted) override {
    width_ = picture.width();
    height_ = picture.height();
    labels_ = room_for<std::int32_t>(device_, picture.source().pixels());
    return survey_on(device_, picture, grid, clustering, centres, wanted, labels_, context_);
  }

  Comparison compare(const Plane<float>& features, int neighbours,
                     std::optional<float> contrast_scale) override {
    const int count = features.width();
    const int k = std::min(neighbours, count - 1);
    const int edges = count * k;
    std::vector<int> words(2 * edges + count);
    const gpu::Buffer given = copy_to(device_, std::span(features.row(0), features.row(5)));
    const gpu::Buffer found = room_for<int>(device_, words.size());
    gpu::Kernel kernel = kernels_.compare;
    kernel.local_memory = sizeof(int) * (kernel.group_size + 2 * k);
    device_.launch(kernel, count, given, found, count, static_cast<int>(features.stride()), k,
                   contrast_scale ? -std::numbers::log2e_v<float> / *contrast_scale : 0.0F);
    device_.download(found, words);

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
    return solve_on(device_, graph, control, start, model, want_energy, context_);
  }

  Image<std::uint8_t> paint(const Segmentation& segmentation,
                            std::span<const std::uint8_t> levels) override {
    // Labels that are here already are not worth another wait.
    if (!segmentation.labels.empty()) return BackEnd::paint(segmentation, levels);
    Image<std::uint8_t> map(width_, height_);
    const int pixels = width_ * height_;
    const gpu::Buffer painted = room_for<std::uint8_t>(device_, pixels);
    device_.launch(kernels_.paint, divide_up(pixels, kernels_.group_size), labels_,
                   copy_to(device_, levels), painted, pixels);
    device_.download(painted, map.samples());
    return map;
  }

 private:
  Context context_;
  gpu::Lease lease_;
  gpu::Device& device_;
  const Kernels& kernels_;
  gpu::Buffer labels_;
  int width_ = 0;
  int height_ = 0;
};

}  // namespace

std::unique_ptr<BackEnd> gpu_back_end(const Context& context) {
  return std::make_unique<Gpu>(context);
}

}  // namespace smalti::salient
