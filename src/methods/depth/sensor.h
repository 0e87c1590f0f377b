// The steps for sensor depth. They work on floats in which 0 is "no reading".
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "methods/depth/enlarge.h"
#include "methods/depth/rows.h"
#include "methods/depth/workers.h"

namespace smalti::depth {

/// The standard deviation at depth z is sigma * (z / median)^power.
struct Noise {
  float sigma = 0;
  float median = 1;
  float power = 0;
};

class NoiseMeter {
 public:
  NoiseMeter();

  /// Measures the noise at several distances and fits the power. What is more than a sensor could
  /// have is taken for the scene's own roughness; `units_per_metre` makes that limit tighter.
  Noise measure(ImageView<const float> depth, std::optional<double> units_per_metre);

 private:
  struct Sample {
    float depth;
    float error;
  };
  std::vector<Sample> samples_;
};

/// Neighbours whose depths differ by this share, beyond what their slopes explain, are on
/// different surfaces.
constexpr float kCliff = 0.03F;

/// Moves each pixel that hangs between two surfaces on to one of them. `out` is another image.
void land_flying_pixels(ImageView<const float> depth, PictureView guide, const Noise& noise,
                        ImageView<float> out, Workers& workers);

/// Holds each enlarged pixel within the samples of one surface near it.
void keep_to_surfaces(ImageView<const float> samples, const Grid& grid, ImageView<float> enlarged,
                      Workers& workers);

/// Gives every hole a depth, unless there is no reading at all. `costs` is room to work in.
void fill_holes(ImageView<float> depth, PictureView guide, ImageView<float> costs);

/// Taps that differ by this many standard deviations have no weight in smooth().
constexpr float kSmoothingSigmas = 5;

/// One pass of 5 x 5 taps, `stride` apart (1 or 2). It moves no pixel by more than a few sigma,
/// and planes not at all. `out` is another image.
void smooth(ImageView<const float> depth, PictureView guide, const Noise& noise, int stride,
            ImageView<float> out, Workers& workers);

struct Frame {
  ImageView<const float> depth;
  PictureView guide;
};

/// Moves each pixel towards the result for the frame before, unless its depth, the depth round it
/// or the colours there have changed. `out` is a third image. Coded depth has no `holes`.
void blend_in_time(const Frame& now, const Frame& before, const Noise& noise, bool holes,
                   ImageView<float> out, Workers& workers);

/// The most scratch memory that smooth() and blend_in_time() take.
std::size_t smoothing_scratch();

}  // namespace smalti::depth
