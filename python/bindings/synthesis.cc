#include "smalti/synthesis.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <climits>

#include "binding.h"
#include "smalti/attenuation.h"
#include "smalti/error.h"
#include "volumes.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

/// Indexed z, y, x.
template <class T>
using Array = nb::ndarray<const T, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

template <class T>
BasicVolumeView<T> view_of(const Array<T>& array) {
  BasicVolumeView<T> view{array.data(), {}};
  for (int axis = 0; axis < 3; ++axis) {
    if (array.shape(axis) > INT_MAX / 2) throw InputError("an array is too long");
    view.size[2 - axis] = static_cast<int>(array.shape(axis));
  }
  return view;
}

nb::dict synthesize_arrays(const Array<float>& target, const std::vector<Array<float>>& sources,
                           const std::vector<Array<float>>& outputs,
                           const std::optional<Array<std::uint8_t>>& mask, float background,
                           const Point& spacing, bool uncertainty, bool probabilities,
                           const OptionTexts& texts) {
  SynthesisInput input{.target = view_of(target),
                       .background = background,
                       .spacing = spacing,
                       .want_uncertainty = uncertainty,
                       .want_probabilities = probabilities};
  for (const auto& source : sources) input.sources.push_back(view_of(source));
  for (const auto& output : outputs) input.outputs.push_back(view_of(output));
  if (mask) input.mask = view_of(*mask);
  const Keywords given = parse<SynthesisOptions>(texts);
  SynthesisResult result;
  run(
      given.context,
      [&](const Context& context) { result = synthesize(input, given.options, context); },
      Length::kAny);

  nb::list shares;
  for (auto& probability : result.probabilities)
    shares.append(to_array(probability, input.target.size));
  nb::dict fields;
  fields["volume"] = to_array(result.voxels, input.target.size);
  fields["uncertainty"] = to_array(result.uncertainty, input.target.size);
  fields["labels"] = result.labels;
  fields["probabilities"] = shares;
  fields["sigma"] = result.summary.sigma;
  fields["unmatched"] = result.summary.unmatched;
  fields["device"] = result.summary.device;
  fields["seconds"] = result.summary.seconds;
  return fields;
}

nb::object attenuation_of(const Array<float>& ct, const OptionTexts& texts) {
  const VolumeView view = view_of(ct);
  const Keywords given = parse<AttenuationOptions>(texts);
  std::vector<float> map;
  const auto job = [&](const Context& context) {
    map = attenuation({view.begin(), view.end()}, given.options, context);
  };
  run(given.context, job, Length::kBrief);
  return to_array(map, view.size);
}

}  // namespace

void bind_synthesis(nb::module_& module) {
  module.def("attenuation", attenuation_of);
  SynthesisOptions defaults;
  module.attr("synthesis_options") = describe(option_table(defaults));
  module.def("synthesize", synthesize_arrays, nb::arg("target"), nb::arg("sources"),
             nb::arg("outputs"), nb::arg("mask").none(), nb::arg("background"), nb::arg("spacing"),
             nb::arg("uncertainty"), nb::arg("probabilities"), nb::arg("options"));
}

}  // namespace smalti::python
