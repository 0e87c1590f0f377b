// Compiling a kernel for CUDA, with the toolkit's run-time compiler. It needs no GPU.
#pragma once

#include <string>
#include <vector>

#include "gpu/back_end.h"

namespace smalti::gpu {

struct CudaProgram {
  std::string binary;
  std::string log;  ///< With the registers and spills of each kernel.
};

/// `architecture` is the compute capability times ten, such as 90.
CudaProgram compile_for_cuda(const std::string& text, int architecture);

/// The same binary, through the cache on disk.
std::string cached_cuda_binary(const std::string& text, int architecture);

struct KernelUsage {
  std::string name;
  int registers = 0;
  int stack_bytes = 0;  ///< Spills, and arrays that are not in registers.
  int spilled_bytes = 0;

  bool spills() const { return spilled_bytes > 0; }
};

/// What a program's log says of each kernel. Throws Error if it tells of none.
std::vector<KernelUsage> kernel_usage(const std::string& log);

/// The limits of a typical GPU of this architecture, for compiling without one.
Limits cuda_limits(int architecture);

}  // namespace smalti::gpu
