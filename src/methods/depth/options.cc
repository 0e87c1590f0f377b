#include "methods/depth/options.h"

#include <algorithm>
#include <cmath>

#include "core/option_types.h"
#include "smalti/error.h"

namespace smalti {

OptionTable option_table(DepthOptions& options) {
  return {
      preset_option(options.preset),
      choice_option<DepthQuality>("quality", "For coded depth: high gains more, in twice the time",
                                  options.quality,
                                  {{"fast", DepthQuality::kFast}, {"high", DepthQuality::kHigh}}),
      number_option("qp", "The quantiser that coded the depth; else the stream's, or an estimate",
                    options.qp, 0, 63),
      number_option("strength", "Multiplies the damage or noise expected; 0 leaves the values",
                    options.strength, 0, 16),
      integer_option("bits", "16-bit or float samples are coded depth of this many bits",
                     options.bits, 8, 16),
      number_option("depth-scale", "Sensor depth's units in a metre, such as 1000 for millimetres",
                    options.depth_scale, 1e-6, 1e9),
      flag_option("fill", "Give a depth to the pixels that have no reading", options.fill),
      flag_option("temporal", "Also average over earlier frames, where nothing has moved",
                  options.temporal),
      integer_option("radius", "The paper preset's window reaches this far; usually 4",
                     options.radius, 1, depth::kLargestRadius),
      number_option("sigma-space", "The paper preset's scale of distance, in pixels",
                    options.sigma_space, 0.01, 1e6),
      number_option("sigma-colour", "The paper preset's scale of colour, in levels",
                    options.sigma_colour, depth::kLeastSigmaColour, 1e6),
      number_option("truncation", "The paper preset's cost stops growing at this many 8-bit levels",
                    options.truncation, 1, 255),
  };
}

namespace depth {

void check_options(const DepthOptions& options) {
  DepthOptions checked = options;
  validate(option_table(checked));
  if (options.preset == Preset::kPaper) {
    if (options.quality == DepthQuality::kHigh)
      throw InputError("quality belongs to the default preset");
  } else if (options.radius || has_own_scales(options)) {
    throw InputError("radius, sigma-space, sigma-colour and truncation belong to the paper preset");
  }
}

bool has_own_scales(const DepthOptions& options) {
  return options.sigma_space || options.sigma_colour || options.truncation;
}

HypothesisScales hypothesis_scales(const DepthOptions& options, double qp) {
  // Between the values at QP 10, 20, 30, 40 and 50, in equal ratios.
  const auto at_qp = [qp](const double(&values)[5]) {
    const double place = std::clamp(qp / 10 - 1, 0.0, 4.0);
    const int below = std::min(static_cast<int>(place), 3);
    return values[below] * std::pow(values[below + 1] / values[below], place - below);
  };
  return {options.radius.value_or(4),
          static_cast<float>(options.sigma_space.value_or(at_qp({0.2, 0.4, 0.8, 1, 3}))),
          static_cast<float>(options.sigma_colour.value_or(at_qp({25, 25, 25, 15, 5}))),
          static_cast<float>(options.truncation.value_or(at_qp({4, 8, 20, 32, 40})))};
}

}  // namespace depth
}  // namespace smalti
