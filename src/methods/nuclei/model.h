// What the engine asks of a model: where ellipses are born, how good they are, and how to cool.
#pragma once

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "methods/nuclei/candidate.h"
#include "methods/nuclei/tiling.h"
#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

/// A value that changes by the same factor in each iteration.
struct Geometric {
  double at(int iteration, int iterations) const {
    return iterations == 1 ? last : first * std::pow(last / first, iteration / (iterations - 1.0));
  }

  double first;
  double last;
};

/// With every choice made.
struct Settings {
  double min_score;
  double overlap;
  int iterations;
  int seed = 0;
};

class Model {
 public:
  struct Traits {
    /// It changes whenever the births do.
    std::string name;
    Settings defaults;
    /// Windows are tiles, rounded up to a multiple of `alignment`, with `margin` on every side.
    /// They hold every pixel within kLongestSemiAxis of a birth's centre.
    int alignment;
    int margin;
    Surround surround;
    int longest_semi_axis;
    /// The intensity of births, and the inverse of the temperature.
    Geometric delta;
    Geometric beta;
    /// Whether all candidates are of iteration 0, and are born again whenever they are not alive.
    bool rebirth;
  };

  virtual ~Model() = default;

  /// The births of an RGB window, less its margin, that have at least the least score. `place` is
  /// the window's in the frame. Centres are from the window's corner, and the stain is not set.
  /// Their order is no part of the result.
  virtual std::vector<Candidate> births(PictureView window, const Rectangle& place) const = 0;

  const Traits& traits() const { return traits_; }
  const Settings& settings() const { return settings_; }

 protected:
  Model(Traits traits, const NucleiOptions& options)
      : traits_(std::move(traits)),
        settings_{options.min_score.value_or(traits_.defaults.min_score),
                  options.overlap.value_or(traits_.defaults.overlap),
                  options.iterations.value_or(traits_.defaults.iterations), options.seed} {}

 private:
  Traits traits_;
  Settings settings_;
};

struct Gpu;

/// Without a GPU, births are found on the processor.
std::unique_ptr<Model> learned_model(const NucleiOptions& options, std::shared_ptr<Gpu> gpu = {});
std::unique_ptr<Model> published_model(const NucleiOptions& options, std::shared_ptr<Gpu> gpu = {});

}  // namespace smalti::nuclei
