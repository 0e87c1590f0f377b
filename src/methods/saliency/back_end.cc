#include "methods/saliency/back_end.h"

#include <algorithm>

#include "methods/saliency/gpu/gpu_back_end.h"
#include "methods/saliency/graph/pairs.h"

namespace smalti::salient {
namespace {

class Processor : public BackEnd {
 public:
  explicit Processor(Context context) : context_(std::move(context)) {}

  Survey survey(const OpaquePicture& picture, const SeedGrid& grid, const Clustering& clustering,
                std::span<Centre> centres, Wanted wanted) override {
    Survey survey{to_lab(picture)};
    survey.segmentation = segment(survey.lab, grid, clustering, centres, context_);
    if (wanted.regions) survey.regions = describe(survey.lab, survey.segmentation);
    return survey;
  }

  Comparison compare(const Plane<float>& features, int neighbours,
                     std::optional<float> contrast_scale) override {
    return {nearest_neighbours(features, features, neighbours),
            contrast_scale ? local_contrast(features, *contrast_scale) : Values()};
  }

  Solution solve(const Graph& graph, const Values& control, const Values& start, const Model& model,
                 bool want_energy) override {
    return salient::solve(graph, control, start, model, want_energy, context_);
  }

 private:
  Context context_;
};

}  // namespace

Image<std::uint8_t> BackEnd::paint(const Segmentation& segmentation,
                                   std::span<const std::uint8_t> levels) {
  Image<std::uint8_t> map(segmentation.labels.width(), segmentation.labels.height());
  std::ranges::transform(segmentation.labels.samples(), map.samples().begin(),
                         [level = levels.data()](std::int32_t label) { return level[label]; });
  return map;
}

std::unique_ptr<BackEnd> open_back_end(const Context& context) {
  if (context.device == "cpu") return std::make_unique<Processor>(context);
  return gpu_back_end(context);
}

}  // namespace smalti::salient
