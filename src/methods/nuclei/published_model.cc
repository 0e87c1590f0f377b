// The model as published: Poisson births with random marks, scored by the Bhattacharyya distance.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/nuclei/bhattacharyya.h"
#include "methods/nuclei/blobs.h"
#include "methods/nuclei/model.h"
#include "methods/nuclei/random.h"

namespace smalti::nuclei {
namespace {

/// The marks' limits, in pixels.
constexpr int kShortestMajor = 5;
constexpr int kLongestMajor = 16;
constexpr float kShortestMinor = 3.5F;
/// d0, the distance at which the energy is 0.
constexpr double kThreshold = 0.3;
/// Over all iterations, at a pixel where the birth map is 1.
constexpr double kBirthsPerPlace = 12;

constexpr int kMargin = kLongestSemiAxis;
static_assert(kMargin > kBlobReach && kMargin > kLongestMajor + Sampling::kRingGap + 2);

/// Draws whole numbers from 0 up, in proportion to their weights.
class Lottery {
 public:
  explicit Lottery(std::vector<double> weights) {
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    for (const double sum : weights) ends_.push_back(std::lround(sum / weights.back() * 65536));
  }

  int operator()(std::uint16_t bits) const {
    return static_cast<int>(std::ranges::upper_bound(ends_, bits) - ends_.begin());
  }

 private:
  std::vector<int> ends_;
};

Lottery poisson(double mean) {
  std::vector<double> weights = {1};
  for (int count = 1; count < 4 * mean; ++count) weights.push_back(weights.back() * mean / count);
  return Lottery(std::move(weights));
}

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

/// From the low 48 bits. Small ellipses are the more common, and few are twice as long as wide.
Candidate marks_of(std::uint64_t bits) {
  const float size = static_cast<float>(bits & 65535) / 65536;
  const float aspect = 0.5F + static_cast<float>((bits >> 16) & 65535) / (2 * 65536);
  const float major = kShortestMajor + (kLongestMajor - kShortestMajor) * size * size;
  const float minor = std::max(kShortestMinor, major * aspect);
  return {.semi_major = static_cast<std::uint16_t>(major * kSubpixels),
          .semi_minor = static_cast<std::uint16_t>(minor * kSubpixels),
          .angle = static_cast<std::uint16_t>(bits >> 32)};
}

void set_trial(Trials& trials, int index, std::int32_t centre, const Candidate& marks) {
  const Point along = direction(marks.angle);
  trials.centre[index] = centre;
  trials.major[index] = static_cast<float>(marks.semi_major) / kSubpixels;
  trials.minor[index] = static_cast<float>(marks.semi_minor) / kSubpixels;
  trials.cos[index] = along.x;
  trials.sin[index] = along.y;
}

class PublishedModel final : public Model {
 public:
  explicit PublishedModel(const NucleiOptions& options)
      : Model({.name = "published 1",
               .defaults = {.min_score = 0.5, .overlap = 0.05, .iterations = 16},
               .alignment = 1,
               .margin = kMargin,
               // White would make the corner of any tissue a dark blob.
               .surround = Surround::kRepeatedEdge,
               .longest_semi_axis = kLongestMajor,
               .delta = {1, 0.01},
               .beta = {50, 500},
               .rebirth = false},
              options),
        count_(poisson(kBirthsPerPlace)),
        iteration_(in_proportion_to(traits().delta, settings().iterations)) {}

  std::vector<Candidate> births(PictureView window, const Rectangle& place) const override {
    const Blobs blobs = find_blobs(window, kMargin);
    // A little low: the score itself decides.
    const auto least_distance = static_cast<float>(0.99 * distance_of(settings().min_score));

    std::vector<Candidate> births;
    Trials trials;
    std::array<std::uint64_t, Trials::kSize> draws{};
    int count = 0;
    const auto score_trials = [&] {
      measure_distances(blobs.darkness, count, trials);
      for (int i = 0; i < count; ++i) {
        if (trials.distance[i] < least_distance) continue;
        Candidate birth = marks_of(draws[i]);
        birth.x = trials.centre[i] % window.width * kSubpixels + kSubpixels / 2;
        birth.y = trials.centre[i] / window.width * kSubpixels + kSubpixels / 2;
        birth.score = score_of(trials.distance[i]);
        birth.iteration = iteration_(draws[i] >> 48);
        if (birth.score >= settings().min_score * kBestScore) births.push_back(birth);
      }
      count = 0;
    };

    const std::uint64_t key = draw(settings().seed, 0);
    for (const std::int32_t centre : blobs.places) {
      const std::uint64_t here =
          draw_at(key, place.x + centre % window.width, place.y + centre / window.width);
      for (int left = count_(here); left > 0; --left) {
        draws[count] = draw(here, left);
        set_trial(trials, count, centre, marks_of(draws[count]));
        if (++count == Trials::kSize) score_trials();
      }
    }
    score_trials();
    return births;
  }

 private:
  /// A place's births in all iterations together, and the iteration of each. That is a Poisson
  /// process in each iteration, with an intensity in proportion to its delta.
  Lottery count_;
  Lottery iteration_;
};

}  // namespace

std::unique_ptr<Model> published_model(const NucleiOptions& options) {
  return std::make_unique<PublishedModel>(options);
}

}  // namespace smalti::nuclei
