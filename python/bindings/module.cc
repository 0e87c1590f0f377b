#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding.h"
#include "core/eight_bits.h"
#include "core/execution.h"
#include "images.h"
#include "smalti/devices.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

/// The picture in 8 bits, and the white of its colours. Its samples are finite.
template <class T>
nb::tuple eight_bits_of(const ImageArray<const T>& array) {
  const ImageView<const T> image = view_of(array, "the picture");
  require_channels(image.channels, 4, "the picture");
  WhiteLevels white{};
  Picture picture;
  {
    const nb::gil_scoped_release release;
    white = white_levels(image);
    // The caller's budget of threads is not known here.
    run_job({.threads = 1}, [&] { picture = to_eight_bits(image, white); });
  }
  return nb::make_tuple(to_array(std::move(picture)), white.colour);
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
  module.def("eight_bits", python::eight_bits_of<std::uint16_t>, nb::arg("picture").noconvert());
  module.def("eight_bits", python::eight_bits_of<float>, nb::arg("picture").noconvert());
  python::bind_bilateral(module);
  python::bind_depth(module);
  python::bind_saliency(module);
  python::bind_synthesis(module);
  python::bind_nuclei(module);
}
