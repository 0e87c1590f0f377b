// Fitting the matching kernel to a job's windows and a device's limits.
#pragma once

#include "gpu/device.h"
#include "methods/synthesis/job.h"

namespace smalti::synthesis {

struct GpuShape {
  gpu::KernelSource kernel;
  Extent tile_size{};
};

/// Throws InputError if the patch is too large for the device.
GpuShape fit_gpu_kernel(const Job& job, const gpu::Limits& limits);

}  // namespace smalti::synthesis
