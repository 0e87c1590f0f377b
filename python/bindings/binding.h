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

/// Sets each option, in `table` or else in the context.
void configure(OptionTable table, const OptionTexts& options, Context& context);

/// Runs the job with the GIL released. A signal handler that raises, as Ctrl-C's does, sets
/// `cancel`.
void run(const std::function<void()>& job, std::atomic<bool>& cancel, Length length);

/// Both, with a context of its own.
void run(OptionTable table, const OptionTexts& options,
         const std::function<void(const Context&)>& job, Length length = Length::kAny);

/// A line of help for each option of the table and of the context.
std::string describe(OptionTable table);

void bind_bilateral(nanobind::module_& module);
void bind_depth(nanobind::module_& module);
void bind_saliency(nanobind::module_& module);
void bind_synthesis(nanobind::module_& module);
void bind_nuclei(nanobind::module_& module);

}  // namespace smalti::python
