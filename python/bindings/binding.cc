#include "binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <future>

#include "smalti/error.h"

namespace nb = nanobind;

namespace smalti::python {

OptionTable with_context(OptionTable table, Context& context) {
  for (Option& option : option_table(context)) table.push_back(std::move(option));
  for (Option& option : table) std::ranges::replace(option.name, '-', '_');
  return table;
}

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& error, void*) {
    try {
      std::rethrow_exception(error);
    } catch (const InputError& bad_input) {
      // Unlike PyErr_SetString(), this survives a file's name that is not UTF-8.
      PyErr_Format(PyExc_ValueError, "%s", bad_input.what());
    } catch (const Error& failure) {
      PyErr_Format(PyExc_RuntimeError, "%s", failure.what());
    }
  });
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

void run(Context context, const std::function<void(const Context&)>& job, Length length) {
  std::atomic<bool> cancel = false;
  context.cancel = &cancel;
  run([&] { job(context); }, cancel, length);
}

void run(OptionTable table, const OptionTexts& texts,
         const std::function<void(const Context&)>& job) {
  Context context;
  table = with_context(std::move(table), context);
  for (const auto& [name, value] : texts) set_option(table, name, value);
  run(context, job, Length::kAny);
}

std::string describe(OptionTable table) {
  Context context;
  std::string text;
  for (const Option& option : with_context(std::move(table), context)) {
    const std::string value = option.get();
    text += fmt::format("    {} ({}{}{}): {}.\n", option.name,
                        option.placeholder.empty() ? "bool" : option.placeholder,
                        value.empty() ? "" : ", default ", value, option.help);
  }
  return text;
}

}  // namespace smalti::python
