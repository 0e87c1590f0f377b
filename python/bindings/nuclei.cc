#include "smalti/nuclei.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "binding.h"
#include "images.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

Length length_of(PictureView picture, PixelSize pixel, const Keywords<NucleiOptions>& given) {
  // In square micrometres. It takes a tenth of a second, as do that many pixels of 0.25 um.
  constexpr double kBriefArea = 1e6;
  const double area = static_cast<double>(picture.pixels()) * std::max(pixel.x * pixel.y, 0.0625);
  const bool usual = !given.options.iterations && !given.options.tile_size;
  return area <= kBriefArea && usual && given.context.device == "cpu" ? Length::kBrief
                                                                      : Length::kAny;
}

/// The nuclei's bytes, for NumPy to give a type, the summary's last three fields, the device, and
/// warnings.
nb::tuple detect(const ImageArray<const std::uint8_t>& array, double mpp_x, double mpp_y,
                 const OptionTexts& texts) {
  const PictureView picture = view_of(array, "the picture");
  const Keywords given = parse<NucleiOptions>(texts);
  const PixelSize pixel{mpp_x, mpp_y};
  NucleiResult result;
  const auto job = [&](const Context& context) {
    result = detect_nuclei(picture, pixel, given.options, context);
  };
  run(given.context, job, length_of(picture, pixel, given));
  static_assert(sizeof(Nucleus) == 9 * sizeof(double), "_nuclei.py lists the fields");
  return nb::make_tuple(nb::bytearray(result.nuclei.data(), result.nuclei.size() * sizeof(Nucleus)),
                        result.summary.births, result.summary.iterations,
                        result.summary.last_change, result.device, result.warnings);
}

}  // namespace

void bind_nuclei(nb::module_& module) {
  NucleiOptions defaults;
  module.attr("nuclei_options") = describe(option_table(defaults));
  module.def("detect_nuclei", detect);
}

}  // namespace smalti::python
