// One GPU, through CUDA or OpenCL. Every failure throws Error.
//
// Work takes effect as if in the order of the calls, but only download(), wait() and
// kernel_seconds() wait for it. A transfer runs beside any kernel that does not use its buffer. So
// to overlap them, keep two sets of buffers: upload and launch piece n + 1, then download piece n.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <typeindex>
#include <unordered_map>
#include <vector>

#include "gpu/back_end.h"
#include "smalti/context.h"
#include "smalti/image.h"

namespace smalti::gpu {

class Device;

/// A place in one of the device's queues. The default is one that has been passed.
struct Mark {
  Queue queue = kKernels;
  std::uint64_t number = 0;
};

/// Device memory. It may be dropped while queued work uses it, but only under the device's lease.
/// An empty buffer is a null pointer to a kernel.
class Buffer {
 public:
  std::size_t bytes() const { return block_ ? block_->bytes : 0; }

 private:
  friend class Device;
  struct Block {
    std::unique_ptr<Memory> memory;
    std::size_t bytes;
    Mark last_use;
  };
  struct GiveBack {
    Device* device;
    void operator()(Block* block) const;
  };
  std::unique_ptr<Block, GiveBack> block_;
};

/// A kernel and how it is launched. It is good for as long as its device.
struct Kernel {
  Function* function = nullptr;
  int group_size = 0;
  std::size_t local_memory = 0;
};

/// The kernels of one text, in the language of the two preludes.
class Program {
 public:
  explicit Program(std::unique_ptr<Module> module) : module_(std::move(module)) {}
  /// `group_size` is the one in the kernel's KERNEL(). `local_memory` is in bytes, and is more than
  /// 0 exactly if the kernel has a LOCAL_MEMORY_PARAMETER.
  Kernel kernel(const std::string& name, int group_size, std::size_t local_memory = 0);

 private:
  std::unique_ptr<Module> module_;
  std::map<std::string, std::unique_ptr<Function>> functions_;
};

/// "#define NAME value\n", to put before a program's text.
std::string define(std::string_view name, std::int64_t value);
/// The same, to the last bit.
std::string define_float(std::string_view name, float value);

/// The greatest power of two, up to `most`, that a group can have as its size.
int fit_group(const Limits& limits, int most);

/// For one thread at a time: the holder of its Lease.
class Device {
 public:
  Device(const std::string& id, std::unique_ptr<BackEnd> back_end);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// For summaries and messages, such as "cuda:0 (NVIDIA H100)".
  const std::string& label() const { return label_; }
  const Limits& limits() const { return limits_; }

  /// Compiled once for the life of the device, and kept on disk for later runs.
  Program& program(const std::string& text);

  /// The device's one T, which is made as T(device) on first use: for kernels and weights.
  template <class T>
  T& state() {
    std::shared_ptr<void>& kept = states_[typeid(T)];
    if (!kept) {
      auto made = std::make_shared<T>(*this);
      wait(end_of(kUploads));  // Weights that failed to arrive must not be kept.
      kept = std::move(made);
    }
    return *static_cast<T*>(kept.get());
  }

  /// The most bytes that this job's buffers may hold at once.
  std::size_t budget();
  /// With no particular contents. It costs next to nothing if a buffer of exactly this size was
  /// dropped lately, by this job or an earlier one, so round up sizes that vary. Past the budget or
  /// Limits::largest_buffer it throws OutOfMemory, and so may the buffer's first use.
  Buffer allocate(std::size_t bytes);
  /// A new buffer with a copy of a vector, array or span.
  template <class Values>
  Buffer buffer_of(const Values& values) {
    Buffer buffer = allocate(std::span(values).size_bytes());
    upload(buffer, values);
    return buffer;
  }
  void zero(const Buffer& buffer);

  // Transfers, of a vector, array or span, or of an ImageView. `offset` and `pitch` are the
  // buffer's, in bytes; a pitch of 0 means dense rows. An upload spoils the gaps between rows. The
  // host's memory is free again on return.
  template <class Values>
  void upload(const Buffer& to, const Values& from, std::size_t offset = 0) {
    send(to, offset, rows_of(std::span(from)));
  }
  template <class T>
  void upload(const Buffer& to, ImageView<T> from, std::size_t offset = 0, std::size_t pitch = 0) {
    send(to, offset, rows_of(from, pitch));
  }
  template <class Values>
  void download(const Buffer& from, Values&& to, std::size_t offset = 0) {
    static_assert(!std::is_const_v<typename decltype(std::span(to))::element_type>);
    fetch(from, offset, rows_of(std::span(to)));
  }
  template <class T>
  void download(const Buffer& from, ImageView<T> to, std::size_t offset = 0,
                std::size_t pitch = 0) {
    static_assert(!std::is_const_v<T>);
    fetch(from, offset, rows_of(to, pitch));
  }

  /// Queues `groups` groups, which may be 0. Each argument is a Buffer, an int, an unsigned, a
  /// float, or a struct of such numbers.
  template <class... Arguments>
  Mark launch(const Kernel& kernel, std::size_t groups, const Arguments&... arguments) {
    const std::array<Argument, sizeof...(Arguments)> values{argument(arguments)...};
    const std::array<Buffer::Block*, sizeof...(Arguments)> blocks{block_of(arguments)...};
    return start(kernel, groups, values, blocks);
  }
  /// Throws if that work failed, or any that it depends on.
  void wait(Mark mark);
  /// Waits for all kernels, and returns their seconds since the device was opened, by its clock.
  double kernel_seconds();

  /// Calls job(size) with `most`, and after each OutOfMemory with half as much. Returns the size
  /// that worked. If `least` does not, the error is one for users. The job must do its own uploads,
  /// since the one that failed may have been an earlier one.
  int fit(int most, int least, const std::function<void(int size)>& job);
  /// After OutOfMemory: gives up the queued work, and frees the dropped buffers. fit() calls it.
  void recover();

 private:
  friend class Buffer;
  friend class Lease;

  /// Rows in the host's memory, and how far apart they are in the device's.
  struct Rows {
    std::byte* data;
    std::size_t bytes;
    std::size_t count;
    std::ptrdiff_t stride;
    std::size_t pitch;
  };
  template <class T, std::size_t kCount>
  static Rows rows_of(std::span<T, kCount> values) {
    const std::size_t bytes = values.size_bytes();
    return {const_cast<std::byte*>(std::as_bytes(values).data()), bytes, 1, 0, bytes};
  }
  template <class T>
  static Rows rows_of(ImageView<T> image, std::size_t pitch) {
    Rows rows = rows_of(std::span(image.data, std::size_t{1} * image.width * image.channels));
    rows.count = image.height;
    rows.stride = image.stride * std::ptrdiff_t{sizeof(T)};
    if (pitch != 0) rows.pitch = pitch;
    return rows;
  }

  static Argument argument(const Buffer& buffer) {
    return {.memory = buffer.block_ ? buffer.block_->memory.get() : nullptr};
  }
  template <class T>
  static Argument argument(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) == 4, "not a kernel's type");
    return {.value = &value, .bytes = sizeof value};
  }
  static Buffer::Block* block_of(const Buffer& buffer) { return buffer.block_.get(); }
  template <class T>
  static Buffer::Block* block_of(const T&) {
    return nullptr;
  }

  struct Slot {
    std::byte* memory = nullptr;
    std::size_t bytes = 0;
    Mark last_use;
  };
  struct Queued {
    std::unique_ptr<Event> event;
    std::array<std::uint64_t, kQueues> after;  ///< The work in each queue that it comes after.
  };
  struct Pending {
    std::deque<Queued> events;
    std::uint64_t passed = 0;
  };

  Mark end_of(Queue queue) const {
    return {queue, queues_[queue].passed + queues_[queue].events.size()};
  }
  template <class Start>
  Mark enqueue(Queue queue, std::span<Buffer::Block* const> blocks, const Start& start);
  Mark start(const Kernel& kernel, std::size_t groups, std::span<const Argument> arguments,
             std::span<Buffer::Block* const> blocks);
  Slot& next_slot(std::size_t bytes);
  void send(const Buffer& to, std::size_t offset, const Rows& from);
  void fetch(const Buffer& from, std::size_t offset, const Rows& to);
  void keep_spare(std::size_t bytes);
  void abandon_work();
  void begin_job(std::optional<double> megabytes);
  void end_job() noexcept;

  std::unique_ptr<BackEnd> back_end_;
  std::string label_;
  Limits limits_;
  std::unordered_map<std::string, Program> programs_;
  std::array<Pending, kQueues> queues_;
  double kernel_seconds_ = 0;
  /// Transfers go through pinned slots: threads fill or empty one while others travel.
  std::array<Slot, 4> slots_;
  std::size_t slots_used_ = 0;
  std::vector<std::unique_ptr<Buffer::Block>> spare_;  ///< The oldest first.
  std::size_t spare_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  std::size_t held_before_job_ = 0;
  std::size_t allowed_bytes_ = SIZE_MAX;
  std::optional<std::size_t> budget_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
};

/// One job's use of a device. Jobs that want the same one take turns, so a thread must not ask for
/// a device that it holds. Declare the lease before the job's buffers.
class Lease {
 public:
  Lease(Device& leased, std::mutex& turn, std::optional<double> megabytes);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Waits for this job's kernels, and returns their seconds by the device's clock.
  double kernel_seconds() const { return device.kernel_seconds() - seconds_before_; }

  Device& device;

 private:
  std::lock_guard<std::mutex> lock_;
  double seconds_before_;
};

/// Opens Context::device, which is "cuda" or "opencl" with an optional ":N". Throws InputError if
/// there is no such device. A device stays open until the process ends.
Lease open_device(const Context& context);

/// The devices of a name that may stand for several, as "cuda:0,2" and "cuda:all" do.
std::vector<std::string> device_ids(const std::string& name);

}  // namespace smalti::gpu
