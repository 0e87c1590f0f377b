// Compiling a kernel for CUDA, with the toolkit's run-time compiler. It needs no GPU.
#pragma once

#include <string>

namespace smalti::gpu {

struct CudaProgram {
  std::string binary;
  std::string log;  ///< With the registers and spills of each kernel.
};

/// `architecture` is the compute capability times ten, such as 90.
CudaProgram compile_for_cuda(const std::string& text, int architecture);

/// The same binary, through the cache on disk.
std::string cached_cuda_binary(const std::string& text, int architecture);

}  // namespace smalti::gpu
