// The model as published: Poisson births with random marks, scored by the Bhattacharyya distance.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "methods/nuclei/bhattacharyya.h"
#include "methods/nuclei/model.h"
#include "methods/nuclei/random.h"
#include "methods/nuclei/stain.h"

namespace smalti::nuclei {
namespace {

double P(const char* n, double d) { const char* v = std::getenv(n); return v ? std::atof(v) : d; }

/// The marks: the semi-major axis in pixels, and the semi-minor axis over it.
double kShortest, kLongest, kFlattest, kThreshold, kContrast, kWr, kWg, kWb, kGamma,kMinMinor;
int kNear, kFar, kPeak;
constexpr int kMargin = 24;

Image<std::uint8_t> darkness_of(PictureView window) {
  Image<std::uint8_t> darkness(window.width, window.height);
  std::array<int, 256> r, g, b;
  for (int i = 0; i < 256; ++i) {
    const double v = kGamma == 0 ? densities()[i] / 4096.0 * 160 : 255 * (1 - std::pow(i / 255.0, kGamma));
    r[i] = v * kWr * 256; g[i] = v * kWg * 256; b[i] = v * kWb * 256;
  }
  for (int y = 0; y < window.height; ++y) {
    const std::uint8_t* rgb = window.row(y);
    std::uint8_t* out = darkness.row(y);
    for (int x = 0; x < window.width; ++x, rgb += 3) out[x] = std::clamp((r[rgb[0]] + g[rgb[1]] + b[rgb[2]]) >> 8, 0, 255);
  }
  return darkness;
}

/// Sums over squares, from a table of the sums above and to the left of each corner.
class SquareSums {
 public:
  explicit SquareSums(ImageView<const std::uint8_t> image)
      : corners_(image.width + 1, image.height + 1) {
    std::fill_n(corners_.row(0), corners_.width(), 0);
    for (int y = 0; y < image.height; ++y) {
      const std::uint8_t* in = image.row(y);
      const std::uint32_t* above = corners_.row(y);
      std::uint32_t* out = corners_.row(y + 1);
      std::uint32_t sum = out[0] = 0;
      for (int x = 0; x < image.width; ++x) out[x + 1] = above[x + 1] + (sum += in[x]);
    }
  }

  float mean(int x, int y, int radius) const {
    const std::uint32_t sum = corners_(x + radius + 1, y + radius + 1) - corners_(x - radius, y + radius + 1) -
                              corners_(x + radius + 1, y - radius) + corners_(x - radius, y - radius);
    return static_cast<float>(sum) / static_cast<float>((2 * radius + 1) * (2 * radius + 1));
  }

 private:
  Image<std::uint32_t> corners_;  // They wrap round, which a difference undoes.
};

/// Draws whole numbers from 0 up, in proportion to their weights.
class Lottery {
 public:
  explicit Lottery(std::vector<double> weights) {
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    for (const double sum : weights) ends_.push_back(std::lround(sum / weights.back() * 65536));
  }

  int operator()(std::uint64_t bits) const {
    return static_cast<int>(std::ranges::upper_bound(ends_, bits & 65535) - ends_.begin());
  }

 private:
  std::vector<std::uint32_t> ends_;
};

Lottery poisson(double mean) {
  std::vector<double> weights = {1};
  while (static_cast<double>(weights.size()) < 4 * mean + 8) {
    weights.push_back(weights.back() * mean / static_cast<double>(weights.size()));
  }
  return Lottery(std::move(weights));
}

std::vector<double> values_of(const Geometric& series, int iterations) {
  std::vector<double> values(iterations);
  for (int i = 0; i < iterations; ++i) values[i] = series.at(i, iterations);
  return values;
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

Candidate marks_of(std::uint64_t bits) {
  const auto uniform = [&](int field) { return static_cast<float>((bits >> (16 * field)) & 65535) / 65536; };
  const float size = uniform(0);
  const float major = kShortest + (kLongest - kShortest) * (kPeak ? size * size : size);
  const float minor = std::max<float>(kMinMinor, major * (kFlattest + (1 - kFlattest) * uniform(1)));
  return {.semi_major = static_cast<std::uint16_t>(major * kSubpixels),
          .semi_minor = static_cast<std::uint16_t>(minor * kSubpixels),
          .angle = static_cast<std::uint16_t>(bits >> 32)};
}

class PublishedModel final : public Model {
 public:
  explicit PublishedModel(const NucleiOptions& options)
      : Model({.name = "published 1",
               .defaults = {.min_score = 0.5, .overlap = P("OV", 0.2), .iterations = (int)P("IT", 16)},
               .alignment = 1,
               .margin = kMargin,
               .longest_semi_axis = 16,
               .delta = {1, P("DL", 0.02)},
               .beta = {P("B0", 50), P("B1", 500)},
               .rebirth = false},
              options),
        count_(poisson(P("N", 4))),
        iteration_(values_of(traits().delta, settings().iterations)) {
    kShortest = P("A0", 4); kLongest = P("A1", 14); kFlattest = P("FL", 0.5); kThreshold = P("D0", 0.45);
    kContrast = P("C", 12); kWr = P("WR", 1); kWg = P("WG", 0); kWb = P("WB", 0); kGamma = P("GA", 1);
    kNear = P("NE", 2); kFar = P("FA", 12); kPeak = P("PK", 1); kMinMinor = P("MM", 2.5);
    Sampling::kRingGap = P("GAP", 2); Sampling::kNoise = P("NO", 25);
  }

  std::vector<Candidate> births(PictureView window, const Rectangle& place) const override {
    const Image<std::uint8_t> darkness = darkness_of(window);
    const SquareSums sums(darkness);
    const double least_score = settings().min_score * kBestScore;
    const auto least_distance = static_cast<float>(0.99 * distance_of(settings().min_score));

    std::vector<Candidate> births;
    Trials trials;
    trials.centre.fill(kMargin * window.width + kMargin);
    std::array<std::uint64_t, Trials::kSize> draws{};
    int count = 0;
    const auto score_trials = [&] {
      measure_distances(darkness, count, trials);
      for (int i = 0; i < count; ++i) {
        if (trials.distance[i] <= least_distance) continue;
        Candidate birth = marks_of(draws[i]);
        birth.x = trials.centre[i] % window.width * kSubpixels + kSubpixels / 2;
        birth.y = trials.centre[i] / window.width * kSubpixels + kSubpixels / 2;
        birth.score = score_of(trials.distance[i]);
        birth.iteration = iteration_(draws[i] >> 48);
        if (birth.score >= least_score) births.push_back(birth);
      }
      count = 0;
    };

    const std::uint64_t key = draw(settings().seed, 0);
    for (int y = kMargin; y < window.height - kMargin; ++y) {
      for (int x = kMargin; x < window.width - kMargin; ++x) {
        if (sums.mean(x, y, kNear) - sums.mean(x, y, kFar) < kContrast) continue;
        const std::uint64_t here = draw_at(key, place.x + x, place.y + y);
        for (int left = count_(here); left > 0; --left) {
          draws[count] = draw(here, left);
          const Candidate marks = marks_of(draws[count]);
          const Point along = direction(marks.angle);
          trials.centre[count] = y * window.width + x;
          trials.major[count] = static_cast<float>(marks.semi_major) / kSubpixels;
          trials.minor[count] = static_cast<float>(marks.semi_minor) / kSubpixels;
          trials.cos[count] = along.x;
          trials.sin[count] = along.y;
          if (++count == Trials::kSize) score_trials();
        }
      }
    }
    score_trials();
    return births;
  }

 private:
  /// A pixel's births in all iterations together, and the iteration of each. That is a Poisson
  /// process in each iteration, with an intensity in proportion to its delta.
  Lottery count_;
  Lottery iteration_;
};

}  // namespace

std::unique_ptr<Model> published_model(const NucleiOptions& options) {
  return std::make_unique<PublishedModel>(options);
}

}  // namespace smalti::nuclei
