#include <fmt/format.h>

#include <cmath>

#include "core/file_option.h"
#include "core/option_types.h"
#include "smalti/saliency_files.h"

namespace smalti {
namespace {

constexpr double kWidestAspect = 1e4;

/// NaN unless the whole text is a number above 0.
double parse_positive(std::string_view text) {
  const double value = parse_number(text).value_or(0);
  return value > 0 ? value : std::nan("");
}

Option aspect_option(std::optional<double>& field) {
  return {"aspect", "W:H", "The crop's shape, such as 16:9. Alone, it reports where the crop lies",
          [&field] { return field ? fmt::to_string(*field) : std::string(); },
          [&field](std::string_view text) {
            const std::size_t mark = text.find_first_of(":x/");
            double aspect = parse_positive(text.substr(0, mark));
            if (mark != std::string_view::npos) aspect /= parse_positive(text.substr(mark + 1));
            if (!(aspect >= 1 / kWidestAspect && aspect <= kWidestAspect)) {
              reject_option("aspect", "a ratio such as 16:9 or 1.5, from 1:10000 to 10000:1", text);
            }
            field = aspect;
          }};
}

}  // namespace

OptionTable option_table(SaliencyFiles& files) {
  return {
      output_option("output", "PATH", "The map, from 0 for background to 255", files.outputs.map),
      output_option("mask", "PATH", "The object in white on black", files.outputs.mask),
      output_option("cutout", "PATH", "The object on a transparent background",
                    files.outputs.cutout),
      output_option("crop", "PATH", "The photo cropped to --aspect, or else to the object's box",
                    files.outputs.crop),
      aspect_option(files.aspect),
      input_option("prior", "MAP",
                   "The control map, such as a network's output; or a folder of them, by stem",
                   files.prior),
      flag_option("energy", "Put the energy at each iteration in --json", files.energy),
      flag_option("per-frame", "Put the box of each frame of a video in --json", files.per_frame),
      flag_option("force", "Replace outputs that exist", files.force),
  };
}

}  // namespace smalti
