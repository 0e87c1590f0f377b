// What the bindings of every method share.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <functional>
#include <map>
#include <string>

#include "smalti/context.h"

namespace smalti::python {

using OptionTexts = std::map<std::string, std::string>;

/// A brief job is over before anyone could miss Ctrl-C, and is spared the cost of a thread.
enum class Length { kAny, kBrief };

/// Makes InputError a ValueError.
void translate_errors();

/// The table and the context's, with Python's names.
OptionTable with_context(OptionTable table, Context& context);

template <class Options>
struct Keywords {
  Options options;
  Context context;
};

/// Requires the GIL, which guards the table. That is kept, since making it would be most of what
/// Python adds to a brief job.
template <class Options>
Keywords<Options> parse(const OptionTexts& texts) {
  static Keywords<Options> parsed;
  static const OptionTable table = with_context(option_table(parsed.options), parsed.context);
  parsed = {};
  for (const auto& [name, value] : texts) set_option(table, name, value);
  return parsed;
}

/// Runs the job with the GIL released. A signal handler that raises, as Ctrl-C's does, sets
/// `cancel`.
void run(const std::function<void()>& job, std::atomic<bool>& cancel, Length length);

/// The same, for a job that is given the context with a `cancel` of its own.
void run(Context context, const std::function<void(const Context&)>& job, Length length);

/// Sets each option, in `table` or else in a new context, and runs a job of any length.
void run(OptionTable table, const OptionTexts& texts,
         const std::function<void(const Context&)>& job);

/// A line of help for each option of the table and of the context.
std::string describe(OptionTable table);

void bind_bilateral(nanobind::module_& module);
void bind_depth(nanobind::module_& module);
void bind_saliency(nanobind::module_& module);
void bind_synthesis(nanobind::module_& module);
void bind_nuclei(nanobind::module_& module);

}  // namespace smalti::python
