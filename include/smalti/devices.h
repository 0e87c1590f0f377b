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

/// Throws InputError unless Context::device can be `id`. It lets a long job fail at its start.
void require_device(const std::string& id);

}  // namespace smalti
