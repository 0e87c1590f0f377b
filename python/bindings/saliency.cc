#include "smalti/saliency.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <mutex>

#include "binding.h"
#include "core/fork.h"
#include "images.h"
#include "smalti/superpixels.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

using Bytes = ImageArray<const std::uint8_t>;
using Box = std::optional<std::tuple<int, int, int, int>>;

/// With the default options, a picture of up to this many pixels takes milliseconds.
constexpr std::size_t kBriefPixels = 2'100'000;

/// `iterates` is whether the caller has chosen how long an iteration goes on.
Length length_of(PictureView picture, const Context& context, bool iterates = false) {
  // A GPU may have to compile its kernels, or be waited for.
  const bool brief = picture.pixels() <= kBriefPixels && !iterates && context.device == "cpu";
  return brief ? Length::kBrief : Length::kAny;
}

Length length_of(PictureView picture, const Keywords<SaliencyOptions>& given) {
  return length_of(picture, given.context, given.options.iterations || given.options.tolerance);
}

Box to_tuple(const std::optional<Rectangle>& box) {
  return box ? Box({box->x, box->y, box->width, box->height}) : std::nullopt;
}

SaliencyInput input_of(const Bytes& picture, const std::optional<Bytes>& prior, bool details) {
  return {view_of(picture, "the picture"), prior ? view_of(*prior, "the prior") : PictureView{},
          details};
}

nb::object superpixels_of(const Bytes& array, const OptionTexts& texts) {
  const PictureView picture = view_of(array, "the picture");
  const Keywords given = parse<SuperpixelOptions>(texts);
  Superpixels result;
  run(
      given.context,
      [&](const Context& context) { result = superpixels(picture, given.options, context); },
      length_of(picture, given.context, texts.contains("iterations")));
  return to_array(std::move(result.labels));
}

SaliencyResult saliency_of(const Bytes& picture, const std::optional<Bytes>& prior, bool details,
                           const OptionTexts& texts) {
  const SaliencyInput input = input_of(picture, prior, details);
  const Keywords given = parse<SaliencyOptions>(texts);
  SaliencyResult result;
  run(
      given.context,
      [&](const Context& context) { result = saliency(input, given.options, context); },
      length_of(input.picture, given));
  return result;
}

/// Threads that share it take turns.
class Video {
 public:
  explicit Video(const OptionTexts& texts)
      : given_(parse<SaliencyOptions>(texts)), video_(given_.options) {}

  SaliencyResult next(const Bytes& picture, const std::optional<Bytes>& prior, bool details) {
    const SaliencyInput input = input_of(picture, prior, details);
    SaliencyResult result;
    const auto job = [&](const Context& context) {
      const std::lock_guard lock(turn_);
      result = video_.next(input, context);
    };
    run(given_.context, job, length_of(input.picture, given_));
    return result;
  }

 private:
  Keywords<SaliencyOptions> given_;
  VideoSaliency video_;
  Turn turn_;
};

nb::object map_of(const SaliencyResult& result) {
  Image<float> map(result.map.width(), result.map.height());
  {
    const nb::gil_scoped_release release;
    std::ranges::transform(result.map.samples(), map.samples().begin(),
                           [](std::uint8_t level) { return level * (1.0F / 255); });
  }
  return to_array(std::move(map));
}

nb::object cut_out_of(const SaliencyResult& result, const Bytes& array, const OptionTexts& texts) {
  const PictureView picture = view_of(array, "the picture");
  const Context given = parse<SaliencyOptions>(texts).context;
  Picture out;
  run(
      given, [&](const Context& context) { out = cut_out(picture, result, context); },
      length_of(picture, given));
  return to_array(std::move(out));
}

/// It gives up the labels, so it is called once.
nb::dict take_details(SaliencyResult& result) {
  nb::dict fields;
  if (!result.details) return fields;
  fields["region"] = to_tuple(result.details->region);
  fields["labels"] = to_array(std::move(result.details->labels));
  fields["neighbours"] = result.details->neighbours;
  fields["control"] = result.details->control;
  fields["solution"] = result.details->solution;
  fields["energy"] = result.details->energy;
  result.details.reset();
  return fields;
}

}  // namespace

void bind_saliency(nb::module_& module) {
  SuperpixelOptions superpixel_defaults;
  SaliencyOptions saliency_defaults;
  module.attr("superpixel_options") = describe(option_table(superpixel_defaults));
  module.attr("saliency_options") = describe(option_table(saliency_defaults));
  nb::class_<SaliencyResult>(module, "SaliencyResult")
      .def_ro("confidence", &SaliencyResult::confidence)
      .def_ro("cut", &SaliencyResult::cut)
      .def("map", map_of)
      .def("mask", [](const SaliencyResult& result) { return to_array(object_mask(result)); })
      .def("box", [](const SaliencyResult& result) { return to_tuple(result.box); })
      .def("crop", [](const SaliencyResult& result,
                      double aspect) { return to_tuple(best_crop(result, aspect)); })
      .def("cut_out", cut_out_of)
      .def("take_details", take_details);
  nb::class_<Video>(module, "VideoSaliency")
      .def(nb::init<OptionTexts>())
      .def("next", &Video::next, nb::arg("picture"), nb::arg("prior").none(), nb::arg("details"));
  module.def("superpixels", superpixels_of);
  module.def("saliency", saliency_of, nb::arg("picture"), nb::arg("prior").none(),
             nb::arg("details"), nb::arg("options"));
}

}  // namespace smalti::python
