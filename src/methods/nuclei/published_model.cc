// The model as published: Poisson births with random marks, scored by the Bhattacharyya distance.
#include <cmath>
#include <utility>

#include "methods/nuclei/gpu/models.h"
#include "methods/nuclei/model.h"
#include "methods/nuclei/random.h"

namespace smalti::nuclei {
namespace {

/// d0, the distance at which the energy is 0.
constexpr double kThreshold = 0.3;

Lottery in_proportion_to(const Geometric& series, int iterations) {
  std::vector<double> weights(iterations);
  for (int i = 0; i < iterations; ++i) weights[i] = series.at(i, iterations);
  return Lottery(std::move(weights));
}

/// (1 - U) / 2, for the published energy U.
std::uint16_t score_of(float distance) {
  const double ratio = std::floor(distance * 4096) / 4096 / kThreshold;
  const double energy = ratio < 1 ? 1 - ratio : std::exp((1 - ratio) / 3) - 1;
  return static_cast<std::uint16_t>(std::lround((1 - energy) / 2 * kBestScore));
}

double distance_of(double score) {
  return kThreshold * (score < 0.5 ? 2 * score : 1 - 3 * std::log(2 - 2 * score));
}

class PublishedModel final : public Model {
 public:
  PublishedModel(const NucleiOptions& options, Trier trier)
      : Model({.name = "published 1",
               .defaults = {.min_score = 0.5, .overlap = 0.05, .iterations = 16},
               .alignment = 1,
               .margin = kTrialMargin,
               // White would make the corner of any tissue a dark blob.
               .surround = Surround::kRepeatedEdge,
               .longest_semi_axis = kLongestMajor,
               .delta = {1, 0.01},
               .beta = {50, 500},
               .rebirth = false},
              options),
        try_births_(std::move(trier)),
        iteration_(in_proportion_to(traits().delta, settings().iterations)) {}

  std::vector<Candidate> births(PictureView window, const Rectangle& place) const override {
    // A little low: the score itself decides.
    const auto least_distance = static_cast<float>(0.99 * distance_of(settings().min_score));

    std::vector<Candidate> births;
    for (const Hit& hit :
         try_births_(window, {draw(settings().seed, 0), place.x, place.y, least_distance})) {
      Candidate birth = marks_of(hit.draw);
      birth.x = hit.x * kSubpixels + kSubpixels / 2;
      birth.y = hit.y * kSubpixels + kSubpixels / 2;
      birth.score = score_of(hit.distance);
      birth.iteration = iteration_(hit.draw >> 48);
      if (birth.score >= settings().min_score * kBestScore) births.push_back(birth);
    }
    return births;
  }

 private:
  Trier try_births_;
  /// A place's births are drawn for all iterations together, and this draws the iteration of each.
  /// That is a Poisson process in each iteration, with an intensity in proportion to its delta.
  Lottery iteration_;
};

}  // namespace

std::unique_ptr<Model> published_model(const NucleiOptions& options, std::shared_ptr<Gpu> gpu) {
  return std::make_unique<PublishedModel>(options,
                                          gpu ? try_births_on(std::move(gpu)) : try_births);
}

}  // namespace smalti::nuclei
