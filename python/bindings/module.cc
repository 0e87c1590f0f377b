#include <fmt/format.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <future>

#include "binding.h"
#include "core/white_level.h"
#include "images.h"
#include "smalti/devices.h"
#include "smalti/error.h"

namespace nb = nanobind;

namespace smalti::python {
namespace {

OptionTable with_context(OptionTable table, Context& context) {
  for (Option& option : option_table(context)) table.push_back(std::move(option));
  for (Option& option : table) std::ranges::replace(option.name, '-', '_');
  return table;
}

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

void configure(OptionTable table, const OptionTexts& options, Context& context) {
  table = with_context(std::move(table), context);
  for (const auto& [name, value] : options) set_option(table, name, value);
}

void run(const std::function<void()>& job, std::atomic<bool>& cancel, Length length) {
  if (length == Length::kBrief) {
    const nb::gil_scoped_release release;
    return job();
  }

  // Python handles signals only on its main thread, so the job gets another.
  std::future<void> done = std::async(std::launch::async, job);
  for (bool ready = false; !ready;) {
    {
      const nb::gil_scoped_release release;
      ready = done.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    }
    if (!cancel && PyErr_CheckSignals() != 0) cancel = true;
  }
  if (cancel) throw nb::python_error();
  done.get();
}

void run(OptionTable table, const OptionTexts& options,
         const std::function<void(const Context&)>& job, Length length) {
  std::atomic<bool> cancel = false;
  Context context;
  context.cancel = &cancel;
  configure(std::move(table), options, context);
  run([&] { job(context); }, cancel, length);
}

std::string describe(OptionTable table) {
  Context context;
  std::string text;
  for (const Option& option : with_context(std::move(table), context)) {
    const std::string value = option.get();
    text += fmt::format("    {} ({}{}{}): {}.\n", option.name, option.placeholder,
                        value.empty() ? "" : ", default ", value, option.help);
  }
  return text;
}

}  // namespace smalti::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  using namespace smalti;
  nb::register_exception_translator([](const std::exception_ptr& error, void*) {
    try {
      std::rethrow_exception(error);
    } catch (const InputError& bad_input) {
      PyErr_SetString(PyExc_ValueError, bad_input.what());
    }
  });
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
