// What each back end offers. Both functions throw Error, with the reason, if it cannot be used.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpu/device.h"

namespace smalti::gpu {

std::vector<std::string> cuda_device_names();
std::unique_ptr<Device> open_cuda_device(int index);

/// GPUs come before other devices.
std::vector<std::string> opencl_device_names();
std::unique_ptr<Device> open_opencl_device(int index);

}  // namespace smalti::gpu
