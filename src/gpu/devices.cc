// Finding devices by name.
#include "smalti/devices.h"

#include <fmt/format.h>

#include <map>

#include "core/execution.h"
#include "core/option_types.h"
#include "gpu/back_ends.h"

namespace smalti {
namespace gpu {
namespace {

struct BackEnd {
  std::string_view name;
  std::vector<std::string> (*device_names)() = nullptr;
  std::unique_ptr<Device> (*open)(int index) = nullptr;
};

constexpr BackEnd kBackEnds[] = {
#ifdef SMALTI_CUDA
    {"cuda", cuda_device_names, open_cuda_device},
#else
    {"cuda"},
#endif
#ifdef SMALTI_OPENCL
    {"opencl", opencl_device_names, open_opencl_device},
#else
    {"opencl"},
#endif
};

/// The back end's devices, or one entry that says why there is none.
std::vector<DeviceEntry> entries_of(const BackEnd& back_end) {
  const auto none = [&](std::string why) {
    return std::vector<DeviceEntry>{{std::string(back_end.name), std::move(why), false}};
  };
  if (back_end.open == nullptr) return none("Smalti was built without its headers");
  std::vector<DeviceEntry> entries;
  try {
    for (const std::string& name : back_end.device_names()) {
      entries.push_back({fmt::format("{}:{}", back_end.name, entries.size()), name, true});
    }
  } catch (const Error& error) {
    return none(error.what());
  }
  return entries.empty() ? none("its driver finds no device") : entries;
}

Lease open_index(const BackEnd& back_end, int index) {
  struct Open {
    std::mutex in_use;
    std::unique_ptr<Device> device;
  };
  static std::mutex mutex;
  // Never destroyed: at exit the drivers may already have been unloaded.
  static auto& all = *new std::map<std::string, Open>;

  const std::string id = fmt::format("{}:{}", back_end.name, index);
  std::unique_lock lock(mutex);
  Open& open = all[id];
  if (!open.device) {
    const std::vector<DeviceEntry> entries = entries_of(back_end);
    if (!entries[0].usable || static_cast<std::size_t>(index) >= entries.size()) {
      throw InputError(fmt::format(
          "there is no device {}: {}", id,
          entries[0].usable ? "the last is " + entries.back().id : entries[0].description));
    }
    open.device = back_end.open(index);
  }
  lock.unlock();
  return {std::unique_lock(open.in_use), *open.device, id};
}

}  // namespace

Lease open_device(const std::string& id) {
  const std::size_t colon = id.find(':');
  const int index =
      colon == std::string::npos ? 0 : parse_integer(id.substr(colon + 1)).value_or(-1);
  for (const BackEnd& back_end : kBackEnds) {
    if (index >= 0 && id.substr(0, colon) == back_end.name) return open_index(back_end, index);
  }
  reject_option("device", "cpu, cuda[:N] or opencl[:N]", id);
}

}  // namespace gpu

void require_device(const std::string& id) {
  if (id != "cpu") gpu::open_device(id);
}

std::vector<DeviceEntry> list_devices() {
  std::vector<DeviceEntry> entries{{"cpu", fmt::format("{} threads", thread_count({})), true}};
  for (const gpu::BackEnd& back_end : gpu::kBackEnds) {
    for (DeviceEntry& entry : gpu::entries_of(back_end)) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace smalti
