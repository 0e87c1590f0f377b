// Fitting the matching kernel to a job's windows and a device's limits.
#pragma once

#include "gpu/device.h"
#include "methods/synthesis/job.h"

namespace smalti::synthesis {

struct GpuShape {
  std::string text;
  int group_size = 0;
  std::size_t local_memory = 0;
  int groups_per_unit = 0;
  Extent tile_size{};
};

/// Throws InputError if the patch is too large for the device.
GpuShape fit_gpu_kernel(const Job& job, const gpu::Limits& limits);

}  // namespace smalti::synthesis
