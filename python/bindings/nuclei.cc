#include "smalti/nuclei.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding.h"
#include "images.h"
#include "methods/nuclei/exposure.h"
#include "methods/nuclei/lighting.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

/// The nuclei's bytes, for NumPy to give a type, the summary's last three fields, the device, and
/// warnings.
nb::tuple detect(const ImageArray<const std::uint8_t>& array, double mpp_x, double mpp_y,
                 const OptionTexts& texts) {
  const PictureView picture = view_of(array, "the picture");
  NucleiOptions options;
  NucleiResult result;
  run(option_table(options), texts, [&](const Context& context) {
    result = detect_nuclei(picture, {mpp_x, mpp_y}, options, context);
  });
  const nuclei::Lighting lighting(picture);
  std::vector<std::string> warnings;
  if (lighting.has_contrast()) {
    warnings = lighting.warnings(result.summary.nuclei, nuclei::gain_of(picture));
  }
  static_assert(sizeof(Nucleus) == 9 * sizeof(double), "_nuclei.py lists the fields");
  return nb::make_tuple(nb::bytearray(result.nuclei.data(), result.nuclei.size() * sizeof(Nucleus)),
                        result.summary.births, result.summary.iterations,
                        result.summary.last_change, result.device, warnings);
}

}  // namespace

void bind_nuclei(nb::module_& module) {
  NucleiOptions defaults;
  module.attr("nuclei_options") = describe(option_table(defaults));
  module.def("detect_nuclei", detect);
}

}  // namespace smalti::python
