#include "smalti/depth.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <mutex>

#include "binding.h"
#include "core/fork.h"
#include "images.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

using Summary = std::tuple<const char*, std::optional<double>, std::optional<double>, std::int64_t,
                           std::string>;

const char* name_of(DepthStrengthSource source) {
  if (source == DepthStrengthSource::kOption) return "option";
  return source == DepthStrengthSource::kStream ? "stream" : "estimate";
}

/// Threads that share it take turns.
class SharedFilter {
 public:
  explicit SharedFilter(const OptionTexts& texts) : filter_(make_filter(texts)) {}

  Summary next(const AnyImage& depth, const ImageArray<const std::uint8_t>& guide, nb::handle out,
               std::optional<double> stream_qp) {
    const PictureView picture = view_of(guide, "the guide");
    const Length length = picture.pixels() <= brief_pixels_ ? Length::kBrief : Length::kAny;
    DepthSummary summary;
    const auto filter = [&]<class T>(ImageView<const T> from) {
      const ImageView<T> to = output_view(out, from);
      const auto job = [&] { summary = filter_.next<T>({from, picture, stream_qp}, to); };
      const std::unique_lock turn = wait_for_turn();
      cancel_ = false;
      run(std::cref(job), cancel_, length);
    };
    std::visit([&](const auto& array) { filter(view_of(array, "the depth")); }, depth);
    return {name_of(summary.source), summary.qp, summary.noise, summary.invalid, summary.device};
  }

  void reset() {
    const std::unique_lock turn = wait_for_turn();
    filter_.reset();
  }

 private:
  DepthFilter make_filter(const OptionTexts& texts) {
    auto [options, context] = parse<DepthOptions>(texts);
    context.cancel = &cancel_;
    if (options.radius) brief_pixels_ /= 16;
    const nb::gil_scoped_release release;  // Another job may have the GPU.
    return DepthFilter(options, context);
  }

  /// Without the GIL, which the thread whose turn it is needs in order to finish.
  std::unique_lock<Turn> wait_for_turn() {
    const nb::gil_scoped_release release;
    return std::unique_lock(turn_);
  }

  Turn turn_;
  std::atomic<bool> cancel_ = false;
  /// Up to 4K, a frame takes a fraction of a second, unless the window is large.
  std::size_t brief_pixels_ = 9'000'000;
  DepthFilter filter_;
};

}  // namespace

void bind_depth(nb::module_& module) {
  DepthOptions defaults;
  module.attr("depth_options") = describe(option_table(defaults));
  nb::class_<SharedFilter>(module, "DepthFilter")
      .def(nb::init<OptionTexts>())
      .def("next", &SharedFilter::next, nb::arg("depth").noconvert(), nb::arg("guide"),
           nb::arg("out"), nb::arg("stream_qp").none())
      .def("reset", &SharedFilter::reset);
}

}  // namespace smalti::python
