// How many devices a job may spread over. No device is opened to find out.
#pragma once

#include <string_view>

namespace smalti::gpu {

/// The number of a back end's GPUs, which are its first devices, or of all its devices if none is a
/// GPU: a processor would hold the GPUs back. 0 if there is no such back end, or it has no device.
int count_gpus(std::string_view back_end);

/// Throws Error if OpenCL cannot be used.
int opencl_gpu_count();

}  // namespace smalti::gpu
