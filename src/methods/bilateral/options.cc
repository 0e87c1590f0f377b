#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/option_types.h"
#include "methods/bilateral/settings.h"
#include "smalti/bilateral.h"
#include "smalti/error.h"

namespace smalti {
namespace {

template <class Field>
Option falloff_option(const std::string& name, std::string help, Field& field) {
  return choice_option<Falloff>(name, std::move(help), field,
                                {{"gaussian", Falloff::kGaussian},
                                 {"exponential", Falloff::kExponential},
                                 {"lorentzian", Falloff::kLorentzian},
                                 {"box", Falloff::kBox},
                                 {"flat", Falloff::kFlat}});
}

}  // namespace

OptionTable option_table(BilateralOptions& options) {
  using namespace bilateral_filter;
  return {
      preset_option(options.preset),
      choice_option<BilateralMethod>(
          "method", "Weigh each pixel of the window, or use histograms: any radius in equal time",
          options.method,
          {{"direct", BilateralMethod::kDirect}, {"histogram", BilateralMethod::kHistogram}}),
      integer_option("radius", "The window is 2 N + 1 pixels wide; 4, or 1.5 times sigma-space",
                     options.radius, 0, kLargestRadius),
      number_option("sigma-space", "How far weights reach, in pixels; 0.75 times the radius",
                    options.sigma_space, 1e-30, 1e30),
      number_option("sigma-range",
                    "How large a difference is smoothed, in the guide's units; 25 in 8 bits, and "
                    "in proportion to white in others",
                    options.sigma_range, 1e-30, 1e30),
      choice_option<BilateralWindow>(
          "window", "The window's shape; OpenCV's is the disc", options.window,
          {{"square", BilateralWindow::kSquare}, {"disc", BilateralWindow::kDisc}}),
      falloff_option("spatial",
                     "How weights fall with distance; gaussian, or flat for the histogram method",
                     options.spatial),
      falloff_option("range", "How weights fall with difference", options.range),
      choice_option<WeightSpace>("weights", "Where colours are compared; usually rgb",
                                 options.weights,
                                 {{"rgb", WeightSpace::kRgb},
                                  {"yuv", WeightSpace::kYuv},
                                  {"lab", WeightSpace::kLab},
                                  {"luma", WeightSpace::kLuma}}),
      integer_option("bins", "The histogram's bins; 256, or 16 with the paper's preset",
                     options.bins, kFewestBins, kMostBins),
      number_option("white", "The guide's value for white; 255 in 8 bits, else from its samples",
                    options.white, 1e-30, 1e31),
  };
}

std::function<double(int, int)> spatial_table(std::vector<double> weights) {
  const auto side = static_cast<std::size_t>(std::lround(std::sqrt(weights.size())));
  if (side * side != weights.size() || side % 2 == 0) {
    throw InputError(fmt::format(
        "a spatial table must be a square with an odd side, and this one has {} weights",
        weights.size()));
  }
  return [weights = std::move(weights), side, radius = static_cast<int>(side / 2)](int dx, int dy) {
    if (std::max(std::abs(dx), std::abs(dy)) > radius) return 0.0;
    return weights[(dy + radius) * side + (dx + radius)];
  };
}

std::function<double(double)> range_table(std::vector<double> weights) {
  if (weights.empty()) throw InputError("the range table has no weights");
  return [weights = std::move(weights)](double distance) {
    if (!(distance < static_cast<double>(weights.size() - 1))) return weights.back();
    const auto below = static_cast<std::size_t>(distance);
    return std::lerp(weights[below], weights[below + 1], distance - static_cast<double>(below));
  };
}

BilateralOptions bilateral_defaults(const BilateralOptions& options, const BilateralGuide& guide) {
  const bilateral_filter::Settings settings(
      options, bilateral_filter::checked_raster(guide, "the guide"), true);
  BilateralOptions filled = options;
  filled.radius = settings.radius;
  filled.sigma_space = settings.sigma_space;
  filled.sigma_range = settings.sigma_range;
  filled.white = settings.white;
  return filled;
}

}  // namespace smalti
