// Checks every GPU kernel against the processor, and prints a table of times. It reads no file.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "check.h"
#include "core/option_types.h"
#include "gpu/cuda_compiler.h"
#include "gpu/device.h"
#include "smalti/devices.h"

namespace smalti::check {
namespace {

constexpr const char* kUsage = R"(Usage: gpu-check [--quick] [--device NAME]... [METHOD]...
       gpu-check --compile ARCHITECTURE [METHOD]...
  METHOD     synthesis, depth, saliency or nuclei; by default, all
  --device   such as cuda:0 or opencl:1; by default, every GPU
  --quick    small sizes, and by default also devices that are processors, such as PoCL's
  --compile  only compiles for CUDA, such as for 90, and fails if a kernel spills registers
)";

struct Method {
  std::string_view name;
  void (*check)(Table&);
  Sources (*sources)(const gpu::Limits&);
};

constexpr Method kMethods[] = {{"synthesis", check_synthesis, synthesis_sources},
                               {"depth", check_depth, depth_sources},
                               {"saliency", check_saliency, saliency_sources},
                               {"nuclei", check_nuclei, nuclei_sources}};

constexpr const char* kRow = "{:44}{:>10}  {:10}{:>11}{:>11}  {:24}{}\n";

std::string milliseconds(double seconds) { return fmt::format("{:.3f}", 1e3 * seconds); }

bool run_cases(const std::vector<Method>& methods, std::vector<std::string> devices, bool quick) {
  const bool chosen = !devices.empty();
  for (const DeviceEntry& entry : list_devices()) {
    fmt::print("{:10}{}{}\n", entry.id, entry.usable ? "" : "none: ", entry.description);
    if (chosen || !entry.usable || entry.id == "cpu") continue;
    if (quick || !gpu::open_device({.device = entry.id}).device.limits().is_processor) {
      devices.push_back(entry.id);
    }
  }
  if (devices.empty()) throw InputError("there is no GPU");
  for (const std::string& device : devices) gpu::device_ids(device);
  Table table(std::move(devices), quick);
  for (const Method& method : methods) method.check(table);
  return table.passed();
}

bool compile([[maybe_unused]] const std::vector<Method>& methods,
             [[maybe_unused]] int architecture) {
#ifdef SMALTI_CUDA
  bool passed = true;
  for (const Method& method : methods) {
    for (const Source& source : method.sources(gpu::cuda_limits(architecture))) {
      for (const gpu::KernelUsage& kernel :
           gpu::kernel_usage(gpu::compile_for_cuda(source.text, architecture).log)) {
        const bool spills = kernel.spills();
        fmt::print("{:32}{:24}{:4} registers{:6} bytes of stack{}\n", source.name, kernel.name,
                   kernel.registers, kernel.stack_bytes,
                   spills ? fmt::format("  SPILLS {} bytes", kernel.spilled_bytes) : "");
        passed = passed && !spills;
      }
    }
  }
  return passed;
#else
  throw InputError("this was built without CUDA's headers");
#endif
}

bool run(const std::vector<std::string>& words) {
  std::vector<Method> methods;
  std::vector<std::string> devices;
  std::optional<int> architecture;
  bool quick = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool has_value = i + 1 < words.size();
    const Method* method = std::ranges::find(kMethods, words[i], &Method::name);
    if (method != std::end(kMethods)) {
      methods.push_back(*method);
    } else if (words[i] == "--quick") {
      quick = true;
    } else if (words[i] == "--device" && has_value) {
      devices.push_back(words[++i]);
    } else if (words[i] == "--compile" && has_value && parse_integer(words[i + 1])) {
      architecture = parse_integer(words[++i]);
    } else {
      throw InputError(kUsage);
    }
  }
  if (methods.empty()) methods.assign(std::begin(kMethods), std::end(kMethods));
  return architecture ? compile(methods, *architecture) : run_cases(methods, devices, quick);
}

}  // namespace

Table::Table(std::vector<std::string> devices, bool quick)
    : devices_(std::move(devices)), quick_(quick) {
  fmt::print("\n");
  fmt::print(kRow, "milliseconds", "processor", "device", "kernels", "call", "difference",
             quick ? "" : "goal on an H100");
}

void Table::measure(const Case& row, double processor_seconds,
                    const std::function<Run(const Context&, bool)>& run) {
  for (const std::string& device : devices_) {
    const auto kernel_seconds = [&] {
      double sum = 0;
      for (const std::string& id : gpu::device_ids(device)) {
        sum += gpu::open_device({.device = id}).device.kernel_seconds();
      }
      return sum;
    };
    const Context context{.device = device};
    try {
      // The first call compiles. The second is compared too, since it gets used buffers.
      const double first = run(context, true).difference;
      double second = 0;
      double call = INFINITY;
      double kernels = INFINITY;
      const Stopwatch stopwatch;
      for (int i = 0; quick_ ? i < 1 : i < 3 || stopwatch.seconds() < 0.5; ++i) {
        const double before = kernel_seconds();
        const Run again = run(context, i == 0);
        if (i == 0) second = again.difference;
        call = std::min(call, again.seconds);
        kernels = std::min(kernels, kernel_seconds() - before);
      }
      const bool agrees = first <= row.tolerance && second <= row.tolerance;
      std::string verdict = kernels == 0 ? "NO KERNEL RAN " : agrees ? "" : "MISMATCH ";
      passed_ = passed_ && verdict.empty();
      const auto judge = [&](const char* what, std::optional<double> goal, double seconds) {
        if (!goal || quick_) return;
        verdict +=
            fmt::format("{} {:g}: {} ", what, *goal, 1e3 * seconds < *goal ? "met" : "missed");
      };
      judge("kernels", row.kernel_goal_ms, kernels);
      judge("call", row.call_goal_ms, call);
      fmt::print(kRow, row.name, milliseconds(processor_seconds), device, milliseconds(kernels),
                 milliseconds(call),
                 fmt::format("{:.2g} of {:g} {}", std::max(first, second), row.tolerance, row.unit),
                 verdict);
    } catch (const Error& error) {
      // Time on a GPU is short, so the other cases still run.
      fmt::print("{} FAILED on {}: {}\n", row.name, device, error.what());
      passed_ = false;
    }
  }
}

}  // namespace smalti::check

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return smalti::check::run({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return dynamic_cast<const smalti::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
