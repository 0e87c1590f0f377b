#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding.h"
#include "core/white_level.h"
#include "images.h"
#include "smalti/devices.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

/// Of each channel.
template <class T>
std::vector<double> whites_of(const ImageArray<const T>& array) {
  const ImageView<const T> image = view_of(array, "the picture");
  require_channels(image.channels, 4, "the picture");
  const nb::gil_scoped_release release;
  const WhiteLevels white = white_levels(image);
  std::vector<double> whites(image.channels, white.colour);
  whites.back() = white.alpha;
  return whites;
}

}  // namespace

}  // namespace smalti::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  using namespace smalti;
  python::translate_errors();
  module.attr("version") = SMALTI_VERSION;
  module.def("devices", [] {
    std::vector<std::tuple<std::string, std::string, bool>> devices;
    for (const auto& [id, description, usable] : list_devices())
      devices.emplace_back(id, description, usable);
    return devices;
  });
  module.def("white_levels", python::whites_of<std::uint16_t>, nb::arg("picture").noconvert());
  module.def("white_levels", python::whites_of<float>, nb::arg("picture").noconvert());
  python::bind_bilateral(module);
  python::bind_depth(module);
  python::bind_saliency(module);
  python::bind_synthesis(module);
  python::bind_nuclei(module);
}
