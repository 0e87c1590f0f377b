#include "smalti/bilateral.h"

#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding.h"
#include "images.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

template <class Signature>
using Weights = std::optional<std::variant<std::vector<double>, std::function<Signature>>>;

template <class Signature>
std::function<Signature> function_of(const Weights<Signature>& weights,
                                     std::function<Signature> (*from_table)(std::vector<double>)) {
  if (!weights) return {};
  return weights->index() == 0 ? from_table(std::get<0>(*weights)) : std::get<1>(*weights);
}

Length length_of(std::size_t pixels, const BilateralOptions& options) {
  constexpr double kBriefTaps = 5e8;  // A second at worst, and usually a few hundredths.
  constexpr double kHistogramTaps = 500;
  if (options.spatial_function || options.range_function) return Length::kAny;
  const double radius = options.radius.value_or(1.5 * options.sigma_space.value_or(3));
  const double taps = options.method == BilateralMethod::kHistogram
                          ? kHistogramTaps
                          : (2 * radius + 1) * (2 * radius + 1);
  // A small image still has its margins to read.
  return (static_cast<double>(pixels) + taps) * taps < kBriefTaps ? Length::kBrief : Length::kAny;
}

void filter(const AnyImage& image, const std::optional<AnyImage>& guide, nb::handle out,
            const Weights<double(int, int)>& spatial, const Weights<double(double)>& range,
            const OptionTexts& texts) {
  Keywords given = parse<BilateralOptions>(texts);
  BilateralOptions& options = given.options;
  options.spatial_function = function_of(spatial, spatial_table);
  options.range_function = function_of(range, range_table);
  const BilateralGuide guide_view = std::visit(
      [&](const auto& array) {
        return BilateralGuide(view_of(array, guide ? "the guide" : "the image"));
      },
      guide ? *guide : image);
  std::visit(
      [&](const auto& array) {
        const auto from = view_of(array, "the image");
        const auto to = output_view(out, from);
        const auto job = [&](const Context& context) {
          joint_bilateral(from, guide_view, to, options, context);
        };
        run(given.context, std::cref(job), length_of(from.pixels(), options));
      },
      image);
}

}  // namespace

void bind_bilateral(nb::module_& module) {
  BilateralOptions defaults;
  module.attr("bilateral_options") = describe(option_table(defaults));
  module.def("bilateral", filter, nb::arg("image").noconvert(), nb::arg("guide").noconvert().none(),
             nb::arg("out"), nb::arg("spatial").none(), nb::arg("range").none(),
             nb::arg("options"));
}

}  // namespace smalti::python
