#include "gpu/cuda_compiler.h"

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "core/shared_library.h"
#include "gpu/program_cache.h"
#include "smalti/error.h"

namespace smalti::gpu {
namespace {

constexpr const char* kPrelude =
#include "cuda_prelude.cl.inc"
#include "rounding.cl.inc"
    ;

struct Nvrtc {
  SharedLibrary library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000),
                        fmt::format("libnvrtc{}", CUDA_VERSION / 1000)};
  SMALTI_IMPORT(nvrtcCompileProgram);
  SMALTI_IMPORT(nvrtcCreateProgram);
  SMALTI_IMPORT(nvrtcDestroyProgram);
  SMALTI_IMPORT(nvrtcGetCUBIN);
  SMALTI_IMPORT(nvrtcGetCUBINSize);
  SMALTI_IMPORT(nvrtcGetErrorString);
  SMALTI_IMPORT(nvrtcGetProgramLog);
  SMALTI_IMPORT(nvrtcGetProgramLogSize);
  SMALTI_IMPORT(nvrtcVersion);
};

}  // namespace

CudaProgram compile_for_cuda(const std::string& text, int architecture) {
  static const Nvrtc api;
  CudaProgram result;
  const auto check = [&](nvrtcResult status) {
    if (status == NVRTC_SUCCESS) return;
    throw Error(fmt::format("CUDA's compiler failed: {}\n{}", api.nvrtcGetErrorString(status),
                            result.log.c_str()));
  };
  nvrtcProgram program = nullptr;
  check(api.nvrtcCreateProgram(&program, (kPrelude + text).c_str(), "kernel", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(
      &program, api.nvrtcDestroyProgram);

  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  std::vector<const char*> options{target.c_str(), "--ftz=true", "--ptxas-options=--verbose"};
  // The driver's cache keeps no log. The library may be older than the headers, and lack the
  // option.
  std::pair<int, int> version;
  check(api.nvrtcVersion(&version.first, &version.second));
  if (version >= std::pair(12, 9)) options.push_back("--no-cache");
  const nvrtcResult compiled =
      api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  std::size_t size = 0;
  check(api.nvrtcGetProgramLogSize(program, &size));
  result.log.resize(size);
  check(api.nvrtcGetProgramLog(program, result.log.data()));
  check(compiled);
  check(api.nvrtcGetCUBINSize(program, &size));
  result.binary.resize(size);
  check(api.nvrtcGetCUBIN(program, result.binary.data()));
  return result;
}

std::string cached_cuda_binary(const std::string& text, int architecture) {
  return cached_program(
      fmt::format("CUDA {} sm_{}\n{}{}", CUDA_VERSION, architecture, kPrelude, text),
      [&] { return compile_for_cuda(text, architecture).binary; });
}

std::vector<KernelUsage> kernel_usage(const std::string& log) {
  constexpr std::string_view kEntry = "Compiling entry function '";
  std::vector<KernelUsage> kernels;
  for (std::size_t at = log.find(kEntry); at != std::string::npos; at = log.find(kEntry, at)) {
    at += kEntry.size();
    const auto number_before = [&](std::string_view words) {
      const std::size_t end = log.find(words, at);
      if (end == std::string::npos) throw Error(fmt::format("CUDA's log lacks \"{}\"", words));
      return std::stoi(log.substr(log.rfind(' ', end - 1)));
    };
    kernels.push_back({log.substr(at, log.find('\'', at) - at), number_before(" registers"),
                       number_before(" bytes stack frame"), number_before(" bytes spill stores")});
  }
  if (kernels.empty()) throw Error("CUDA's log tells of no kernel");
  return kernels;
}

Limits cuda_limits(int architecture) {
  const std::size_t kilobytes = architecture == 90 ? 227 : architecture >= 80 ? 99 : 64;
  return {SIZE_MAX, kilobytes << 10, 1024, architecture == 90 ? 132 : 40, 32};
}

}  // namespace smalti::gpu
