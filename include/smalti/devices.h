// The devices that Context::device can name.
#pragma once

#include <string>
#include <vector>

namespace smalti {

struct DeviceEntry {
  std::string id;           ///< Such as "cuda:0"; for a back end with no device, just "cuda".
  std::string description;  ///< The device's name, or why the back end has none.
  bool usable = false;
};

/// Loads the GPU drivers, which nothing else does unless a job asks for a GPU.
std::vector<DeviceEntry> list_devices();

}  // namespace smalti
