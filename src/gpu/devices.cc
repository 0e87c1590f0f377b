// Finding devices by name.
#include "smalti/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/execution.h"
#include "core/fork.h"
#include "core/option_types.h"
#include "gpu/device.h"
#include "gpu/gpu_count.h"

namespace smalti {
namespace gpu {
namespace {

struct Driver {
  std::string_view name;
  Runtime runtime;
  std::vector<std::string> (*device_names)() = nullptr;
  std::unique_ptr<BackEnd> (*open)(int index) = nullptr;
  int (*gpu_count)() = nullptr;  // If not all its devices are GPUs.
};

constexpr Driver kDrivers[] = {
#ifdef SMALTI_CUDA
    {"cuda", Runtime::kCuda, cuda_device_names, open_cuda_device},
#else
    {"cuda", Runtime::kCuda},
#endif
#ifdef SMALTI_OPENCL
    {"opencl", Runtime::kOpenCl, opencl_device_names, open_opencl_device, opencl_gpu_count},
#else
    {"opencl", Runtime::kOpenCl},
#endif
};

/// The back end's devices, or one entry that says why there is none.
std::vector<DeviceEntry> entries_of(const Driver& driver) {
  const auto none = [&](std::string why) {
    return std::vector<DeviceEntry>{{std::string(driver.name), std::move(why), false}};
  };
  if (driver.open == nullptr) return none("Smalti was built without its headers");
  std::vector<DeviceEntry> entries;
  try {
    require_usable(driver.runtime, driver.name);
    for (const std::string& name : driver.device_names()) {
      entries.push_back({fmt::format("{}:{}", driver.name, entries.size()), name, true});
    }
  } catch (const Error& error) {
    return none(error.what());
  }
  return entries.empty() ? none("its driver finds no device") : entries;
}

[[noreturn]] void reject_missing(const std::string& id, const std::vector<DeviceEntry>& entries) {
  throw InputError(
      fmt::format("there is no device {}: {}", id,
                  entries[0].usable ? "the last is " + entries.back().id : entries[0].description));
}

/// A back end, and the numbers of some of its devices in ascending order.
struct Choice {
  const Driver* driver;
  std::vector<int> indices;

  std::string id(int index) const { return fmt::format("{}:{}", driver->name, index); }
};

struct Open {
  std::mutex turn;
  std::unique_ptr<Device> device;
};

Open& open_index(const Choice& choice, int index) {
  struct Opened {
    std::mutex mutex;
    std::map<int, Open> devices;
  };
  require_usable(choice.driver->runtime, choice.driver->name);
  // Never destroyed: at exit the drivers may already have been unloaded.
  Opened* const of_drivers =
      made_once([] { return std::make_unique<Opened[]>(std::size(kDrivers)); }).get();
  auto& [mutex, all] = of_drivers[choice.driver - kDrivers];

  const std::string id = choice.id(index);
  const std::lock_guard lock(mutex);
  Open& open = all[index];
  if (!open.device) {
    const std::vector<DeviceEntry> entries = entries_of(*choice.driver);
    if (!entries[0].usable || index >= std::ssize(entries)) reject_missing(id, entries);
    open.device = std::make_unique<Device>(id, choice.driver->open(index));
  }
  return open;
}

Choice choose(const std::string& name) {
  const auto reject = [&] {
    reject_option("device", "cpu, cuda[:N] or opencl[:N], or a list such as cuda:0,1 or cuda:all",
                  name);
  };
  const std::size_t colon = name.find(':');
  Choice choice{std::ranges::find(kDrivers, name.substr(0, colon), &Driver::name), {}};
  if (choice.driver == std::end(kDrivers)) reject();
  const std::string list = colon == std::string::npos ? "0" : name.substr(colon + 1);
  if (list == "all") {
    const std::vector<DeviceEntry> entries = entries_of(*choice.driver);
    if (!entries[0].usable) reject_missing(name, entries);
    choice.indices.resize(count_gpus(choice.driver->name));
    std::iota(choice.indices.begin(), choice.indices.end(), 0);
    return choice;
  }
  for (std::size_t first = 0; first <= list.size();) {
    const std::size_t end = std::min(list.find(',', first), list.size());
    choice.indices.push_back(parse_integer(list.substr(first, end - first)).value_or(-1));
    first = end + 1;
  }
  // Jobs that lease several devices do so in one order, so that none waits for another for ever.
  std::ranges::sort(choice.indices);
  if (choice.indices[0] < 0 || std::ranges::adjacent_find(choice.indices) != choice.indices.end()) {
    reject();
  }
  return choice;
}

}  // namespace

int count_gpus(std::string_view back_end) {
  const Driver* driver = std::ranges::find(kDrivers, back_end, &Driver::name);
  if (driver == std::end(kDrivers)) return 0;
  const auto all = std::ranges::count(entries_of(*driver), true, &DeviceEntry::usable);
  const int gpus = all > 0 && driver->gpu_count != nullptr ? driver->gpu_count() : 0;
  return gpus > 0 ? gpus : static_cast<int>(all);
}

Lease open_device(const Context& context) {
  const Choice choice = choose(context.device);
  if (choice.indices.size() > 1) {
    reject_option("device", "one device, since only synthesis spreads over several",
                  context.device);
  }
  Open& open = open_index(choice, choice.indices[0]);
  return {*open.device, open.turn, context.device_memory};
}

std::vector<std::string> device_ids(const std::string& name) {
  const Choice choice = choose(name);
  std::vector<std::string> ids;
  for (const int index : choice.indices) {
    open_index(choice, index);
    ids.push_back(choice.id(index));
  }
  return ids;
}

}  // namespace gpu

void require_device(const std::string& id) {
  if (id != "cpu") gpu::device_ids(id);
}

std::vector<DeviceEntry> list_devices() {
  std::vector<DeviceEntry> entries{{"cpu", fmt::format("{} threads", thread_count({})), true}};
  for (const gpu::Driver& driver : gpu::kDrivers) {
    for (DeviceEntry& entry : gpu::entries_of(driver)) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace smalti
