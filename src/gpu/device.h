// One GPU, through CUDA or OpenCL. Every failure throws Error.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>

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

class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;
};

using Argument = std::variant<const Buffer*, int, float>;

/// A kernel's text, in the language of the two preludes, and how it is launched.
struct KernelSource {
  std::string name;
  std::string text;
  int group_size = 0;
  std::size_t local_memory = 0;
};

class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;
  /// Runs after the uploads so far, waits, and returns the seconds by the device's own clock.
  virtual double run(std::size_t groups, std::span<const Argument> arguments) = 0;
};

class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  virtual Limits limits() const = 0;
  virtual std::size_t free_memory() const = 0;
  /// This, or the buffer's first use, may throw OutOfMemory.
  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes) = 0;

  /// Compiled once for the life of the device, and kept on disk for later runs.
  Kernel& kernel(const KernelSource& source);
  /// `from` may be reused on return.
  void upload(Buffer& to, std::size_t offset, std::span<const std::byte> from);
  void download(const Buffer& from, std::span<std::byte> to);

 protected:
  /// Transfers go through two pinned slots: threads fill or empty one while the other travels.
  static constexpr int kSlots = 2;
  static constexpr std::size_t kSlotBytes = std::size_t{8} << 20;

  virtual std::unique_ptr<Kernel> compile(const KernelSource& source) = 0;
  /// The slot's memory, once its last transfer has ended.
  virtual std::byte* wait_for_slot(int slot) = 0;
  virtual void start_upload(int slot, Buffer& to, std::size_t offset, std::size_t bytes) = 0;
  virtual void start_download(int slot, const Buffer& from, std::size_t offset,
                              std::size_t bytes) = 0;

 private:
  std::unordered_map<std::string, std::unique_ptr<Kernel>> kernels_;
  int next_slot_ = 0;
};

/// The use of a device. Jobs that want the same one take turns.
struct Lease {
  std::unique_lock<std::mutex> lock;
  Device& device;
  std::string id;
};

/// `id` is "cuda" or "opencl", with an optional ":N". Throws InputError if there is no such device.
/// A device stays open until the process ends.
Lease open_device(const std::string& id);

}  // namespace smalti::gpu
