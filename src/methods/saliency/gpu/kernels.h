// Saliency's programs, and the buffers that they work on.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <string>

#include "gpu/device.h"

namespace smalti::salient {

/// All the kernels but the solver.
std::string kernels_text(const gpu::Limits& limits);
std::string solver_text(const gpu::Limits& limits, bool in_local_memory);

/// For Device::state(). The .cl files say what each does.
struct Kernels {
  explicit Kernels(gpu::Device& device);

  int group_size;
  int tile_width;  ///< Of the pixels that one group assigns.
  gpu::Kernel convert, assign;
  gpu::Kernel find_runs, join_runs, merge, choose, join_chosen, count_pieces, number_pieces;
  gpu::Kernel describe, paint, compare;
};

int solver_group_size(const gpu::Limits& limits);
/// The solver adds up the energy in two stages, through this many parts.
constexpr int kEnergyParts = 16;

/// For Device::state(), so that each is compiled only if it is needed.
template <bool kInLocalMemory>
struct SolverKernel {
  explicit SolverKernel(gpu::Device& device)
      : solve(device.program(solver_text(device.limits(), kInLocalMemory))
                  .kernel("solve", solver_group_size(device.limits()))) {}

  gpu::Kernel solve;
};

/// Rounded up, so that the next frame or photo finds buffers of the same sizes on the device.
template <class T>
gpu::Buffer room_for(gpu::Device& device, std::size_t count) {
  const std::size_t bytes = count * sizeof(T);
  const std::size_t step = std::min(std::bit_ceil(bytes), std::size_t{1} << 20);
  return device.allocate((bytes + step - 1) / step * step);
}

template <class T>
gpu::Buffer copy_to(gpu::Device& device, std::span<T> values) {
  gpu::Buffer buffer = room_for<T>(device, values.size());
  device.upload(buffer, values);
  return buffer;
}

}  // namespace smalti::salient
