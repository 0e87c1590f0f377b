// What CUDA and OpenCL each provide. Methods use device.h, which is built on it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "smalti/error.h"

namespace smalti::gpu {

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

struct Limits {
  std::size_t largest_buffer = 0;
  std::size_t local_memory = 0;  ///< Bytes for one group.
  int group_size = 0;
  int compute_units = 0;
  int shuffle_width = 0;  ///< How many neighbouring threads SHUFFLE spans; 0 without it.
  bool is_processor = false;
};

/// Each runs its own work in order, and beside the others.
enum Queue { kUploads, kKernels, kDownloads };
constexpr int kQueues = 3;

/// Something that a driver owns.
struct Resource {
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

struct Memory : Resource {};
struct Function : Resource {};

struct Module : Resource {
  virtual std::unique_ptr<Function> function(const std::string& name) = 0;
};

/// The end of one piece of queued work.
struct Event : Resource {
  /// Returns how many seconds the work took if it was a kernel, and otherwise 0.
  virtual double wait() = 0;
};

/// The bytes of `value`, or without one, a pointer to `memory`, which may be null.
struct Argument {
  const Memory* memory = nullptr;
  const void* value = nullptr;
  std::size_t bytes = 0;
};

struct Launch {
  Function& function;
  std::size_t groups;
  std::size_t group_size;
  std::size_t local_memory;
  std::span<const Argument> arguments;
};

struct BackEnd : Resource {
  /// The work in other queues that must end first.
  using After = std::span<Event* const>;
  using Started = std::unique_ptr<Event>;

  virtual std::string name() const = 0;
  virtual Limits limits() const = 0;
  virtual std::size_t free_memory() const = 0;
  virtual std::unique_ptr<Module> compile(const std::string& text) = 0;
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;
  /// Host memory for transfers, which is never freed.
  virtual std::byte* allocate_pinned(std::size_t bytes) = 0;

  virtual Started upload(After after, const Memory& to, std::size_t offset,
                         std::span<const std::byte> pinned) = 0;
  virtual Started download(After after, const Memory& from, std::size_t offset,
                           std::span<std::byte> pinned) = 0;
  // These two go in the kernels' queue.
  virtual Started zero(After after, const Memory& memory, std::size_t bytes) = 0;
  virtual Started launch(After after, const Launch& launch) = 0;
};

// The lists throw Error, with the reason, if the back end cannot be used.
std::vector<std::string> cuda_device_names();
std::unique_ptr<BackEnd> open_cuda_device(int index);

/// GPUs come before other devices.
std::vector<std::string> opencl_device_names();
std::unique_ptr<BackEnd> open_opencl_device(int index);

}  // namespace smalti::gpu
