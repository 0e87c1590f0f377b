#include "methods/saliency/settings.h"

#include <algorithm>

#include "core/option_types.h"
#include "smalti/superpixels.h"

namespace smalti {
namespace {

template <class Field>
Option compactness_option(Field& field) {
  return number_option("compactness",
                       "Higher makes superpixels more regular, and less true to edges", field, 0.1,
                       1000);
}

}  // namespace

OptionTable option_table(SuperpixelOptions& options) {
  return {
      integer_option("count", "About how many superpixels to make", options.count, 1, 10'000'000),
      compactness_option(options.compactness),
      integer_option("iterations", "Rounds of k-means", options.iterations, 1, 1000)};
}

OptionTable option_table(SaliencyOptions& options) {
  return {
      preset_option(options.preset),
      choice_option<SaliencyModel>(
          "model", "Total variation with the saliency term, without it, or the L0 baseline",
          options.model,
          {{"salterm", SaliencyModel::kSalTerm},
           {"nltv", SaliencyModel::kNltv},
           {"nll0", SaliencyModel::kNll0}}),
      integer_option("superpixels", "About how many superpixels to make", options.superpixels, 1,
                     5000),
      compactness_option(options.compactness),
      integer_option("neighbours", "How many others each superpixel is joined to",
                     options.neighbours, 1, 100),
      number_option("lambda", "The weight of the control map; for nll0, the cost of a jump",
                    options.lambda, 1e-4, 1e4),
      number_option("alpha", "Higher weakens the saliency term", options.alpha, 0.01, 1e4),
      number_option("delta", "Higher pushes the map harder towards 0 and 1", options.delta, 0, 100),
      integer_option("iterations", "Iterations of the solver; with a tolerance, the most",
                     options.iterations, 0, 1'000'000),
      number_option("tolerance", "Stop once an iteration changes the energy by no more than this",
                    options.tolerance, 0, 1e9),
  };
}

salient::Settings salient::resolve(SaliencyOptions options) {
  validate(option_table(options));
  const bool paper = options.preset == Preset::kPaper;
  const auto by_preset = [paper](auto published, auto best) { return paper ? published : best; };
  const int superpixels = options.superpixels.value_or(by_preset(300, 400));
  const double lambda = options.model == SaliencyModel::kSalTerm ? by_preset(1.0, 5.0)
                        : options.model == SaliencyModel::kNltv  ? by_preset(0.1, 4.0)
                                                                 : by_preset(0.1, 0.02);
  const int iterations = options.tolerance ? 10'000 : by_preset(50, 20);
  // Smoothing that suits our own rough cues would erase a prior's small objects.
  const float less_smoothing = options.model == SaliencyModel::kNll0 ? 0.125F : 8;
  return {
      .as_published = paper,
      .superpixels = superpixels,
      .clustering = {options.compactness.value_or(by_preset(10.0, 12.0)), by_preset(10, 4)},
      .neighbours = options.neighbours.value_or(5),
      .graph_scale = by_preset(0.1F, 0.025F),
      .model = {.kind = options.model,
                .as_published = paper,
                .lambda = static_cast<float>(options.lambda.value_or(lambda)),
                .alpha = static_cast<float>(options.alpha.value_or(1.5)),
                .delta = static_cast<float>(options.delta.value_or(by_preset(0.2, 2.5))),
                .iterations = options.iterations.value_or(iterations),
                .tolerance = options.tolerance},
      .prior_lambda_factor = paper || options.lambda ? 1 : less_smoothing,
      .working_pixels = by_preset(1'000'000, std::max(67'500, 100 * superpixels)),
  };
}

}  // namespace smalti
