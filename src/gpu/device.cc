#include "gpu/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/execution.h"

namespace smalti::gpu {
namespace {

constexpr std::size_t kSlotBytes = std::size_t{8} << 20;
constexpr std::size_t kMostPending = 256;
constexpr std::size_t kMostSpareBuffers = 256;
/// The spare memory that a device keeps in a job, where freeing would wait for its kernels, and
/// between jobs, where other programs may want it.
constexpr std::size_t kBusyBytes = std::size_t{1} << 30;
constexpr std::size_t kIdleBytes = std::size_t{256} << 20;

/// How much of a buffer the rows span.
std::size_t extent(const auto& rows, const Buffer& buffer, std::size_t offset) {
  if (rows.count == 0 || rows.bytes == 0) return 0;
  const std::size_t bytes = (rows.count - 1) * rows.pitch + rows.bytes;
  if (rows.pitch < rows.bytes || offset > buffer.bytes() || bytes > buffer.bytes() - offset) {
    throw Error("a transfer does not fit its buffer on the GPU");
  }
  return bytes;
}

/// Calls copy(host, at, bytes) for the parts of rows in the `size` bytes from `first` of the
/// device's layout, with `at` counted from `first`. One thread copies at a fraction of what the bus
/// carries.
void for_each_run(const auto& rows, std::size_t first, std::size_t size, const auto& copy) {
  constexpr std::size_t kPiece = std::size_t{512} << 10;
  const auto copy_piece = [&](std::size_t i) {
    const std::size_t begin = first + i * kPiece;
    const std::size_t end = std::min(begin + kPiece, first + size);
    for (std::size_t row = begin / rows.pitch; row * rows.pitch < end; ++row) {
      const std::size_t start = row * rows.pitch;
      const std::size_t from = std::max(begin, start);
      const std::size_t to = std::min(end, start + rows.bytes);
      if (from >= to) continue;
      copy(rows.data + static_cast<std::ptrdiff_t>(row) * rows.stride + (from - start),
           from - first, to - from);
    }
  };
  if (size <= kPiece) return copy_piece(0);
  parallel_for((size + kPiece - 1) / kPiece, copy_piece);
}

}  // namespace

std::string define(std::string_view name, std::int64_t value) {
  return fmt::format("#define {} {}\n", name, value);
}

std::string define_float(std::string_view name, float value) {
  return fmt::format("#define {} ({:.9e}f)\n", name, value);
}

int fit_group(const Limits& limits, int most) {
  return static_cast<int>(std::bit_floor<unsigned>(std::min(limits.group_size, most)));
}

Kernel Program::kernel(const std::string& name, int group_size, std::size_t local_memory) {
  std::unique_ptr<Function>& function = functions_[name];
  if (!function) function = module_->function(name);
  return {function.get(), group_size, local_memory};
}

Device::Device(const std::string& id, std::unique_ptr<BackEnd> back_end)
    : back_end_(std::move(back_end)),
      label_(fmt::format("{} ({})", id, back_end_->name())),
      limits_(back_end_->limits()) {
  // So that dropping a buffer allocates nothing.
  spare_.reserve(2 * kMostSpareBuffers);
}

Program& Device::program(const std::string& text) {
  const auto found = programs_.find(text);
  if (found != programs_.end()) return found->second;
  return programs_.emplace(text, back_end_->compile(text)).first->second;
}

// The order of work

/// Every use of a buffer waits for the one before, which keeps the order of the calls.
template <class Start>
Mark Device::enqueue(Queue queue, std::span<Buffer::Block* const> blocks, const Start& start) {
  Pending& own = queues_[queue];
  if (own.events.size() >= kMostPending) wait({queue, own.passed + 1});
  std::array<std::uint64_t, kQueues> latest{};
  for (const Buffer::Block* block : blocks) {
    if (block == nullptr) continue;
    const Mark& use = block->last_use;
    latest[use.queue] = std::max(latest[use.queue], use.number);
  }
  std::array<Event*, kQueues> after{};
  std::size_t count = 0;
  for (int other = 0; other < kQueues; ++other) {
    const Pending& pending = queues_[other];
    if (other == queue || latest[other] <= pending.passed) continue;
    after[count++] = pending.events[latest[other] - pending.passed - 1].event.get();
  }
  own.events.push_back({start(BackEnd::After(after.data(), count)), latest});
  const Mark mark = end_of(queue);
  for (Buffer::Block* block : blocks) {
    if (block != nullptr) block->last_use = mark;
  }
  return mark;
}

void Device::wait(Mark mark) {
  Pending& pending = queues_[mark.queue];
  while (pending.passed < mark.number) {
    // OpenCL need not pass a failure on to the work that waited for it.
    for (const Queue other : {kUploads, kKernels, kDownloads}) {
      wait({other, pending.events.front().after[other]});
    }
    const std::unique_ptr<Event> event = std::move(pending.events.front().event);
    pending.events.pop_front();
    ++pending.passed;
    kernel_seconds_ += event->wait();
  }
}

double Device::kernel_seconds() {
  wait(end_of(kKernels));
  return kernel_seconds_;
}

/// Waits for work whose results nobody wants, so that its failures do not reach later work.
void Device::abandon_work() {
  for (const Queue queue : {kUploads, kKernels, kDownloads}) {
    while (!queues_[queue].events.empty()) {
      try {
        wait({queue, queues_[queue].passed + 1});
      } catch (const Error&) {
        continue;
      }
    }
  }
}

Mark Device::start(const Kernel& kernel, std::size_t groups, std::span<const Argument> arguments,
                   std::span<Buffer::Block* const> blocks) {
  if (kernel.group_size > limits_.group_size || kernel.local_memory > limits_.local_memory ||
      groups > INT32_MAX) {
    throw Error(fmt::format("{} cannot run {} groups of {} threads with {} bytes of local memory",
                            label_, groups, kernel.group_size, kernel.local_memory));
  }
  if (groups == 0) return {};
  return enqueue(kKernels, blocks, [&](BackEnd::After after) {
    return back_end_->launch(after,
                             {*kernel.function, groups, static_cast<std::size_t>(kernel.group_size),
                              kernel.local_memory, arguments});
  });
}

void Device::zero(const Buffer& buffer) {
  Buffer::Block* block = block_of(buffer);
  if (block == nullptr) return;
  enqueue(kKernels, {&block, 1}, [&](BackEnd::After after) {
    return back_end_->zero(after, *block->memory, block->bytes);
  });
}

// Transfers

Device::Slot& Device::next_slot(std::size_t bytes) {
  Slot& slot = slots_[slots_used_++ % slots_.size()];
  wait(slot.last_use);
  if (slot.bytes < bytes) {
    // Pinning is slow, so small jobs get small slots. Those outgrown add a seventh at most.
    std::size_t size = kSlotBytes >> 9;
    while (size < bytes) size *= 8;
    slot = {back_end_->allocate_pinned(size), size, {}};
  }
  return slot;
}

void Device::send(const Buffer& to, std::size_t offset, const Rows& from) {
  Buffer::Block* block = block_of(to);
  const std::size_t total = extent(from, to, offset);
  for (std::size_t first = 0; first < total; first += kSlotBytes) {
    const std::size_t size = std::min(kSlotBytes, total - first);
    Slot& slot = next_slot(size);
    for_each_run(from, first, size, [&](const std::byte* host, std::size_t at, std::size_t bytes) {
      std::memcpy(slot.memory + at, host, bytes);
    });
    slot.last_use = enqueue(kUploads, {&block, 1}, [&](BackEnd::After after) {
      return back_end_->upload(after, *block->memory, offset + first, {slot.memory, size});
    });
  }
}

void Device::fetch(const Buffer& from, std::size_t offset, const Rows& to) {
  Buffer::Block* block = block_of(from);
  const std::size_t total = extent(to, from, offset);
  const auto size = [&](std::size_t first) { return std::min(kSlotBytes, total - first); };
  const auto request = [&](std::size_t first) -> const Slot* {
    if (first >= total) return nullptr;
    Slot& slot = next_slot(size(first));
    slot.last_use = enqueue(kDownloads, {&block, 1}, [&](BackEnd::After after) {
      return back_end_->download(after, *block->memory, offset + first, {slot.memory, size(first)});
    });
    return &slot;
  };
  const Slot* slot = request(0);
  for (std::size_t first = 0; slot != nullptr; first += kSlotBytes) {
    const Slot* next = request(first + kSlotBytes);
    wait(slot->last_use);
    for_each_run(to, first, size(first), [&](std::byte* host, std::size_t at, std::size_t bytes) {
      std::memcpy(host, slot->memory + at, bytes);
    });
    slot = next;
  }
}

// Memory

void Buffer::GiveBack::operator()(Block* block) const {
  device->held_bytes_ -= block->bytes;
  device->spare_bytes_ += block->bytes;
  device->spare_.emplace_back(block);
}

/// Frees the oldest spare buffers until at most so many bytes of them are left.
void Device::keep_spare(std::size_t bytes) {
  while (spare_bytes_ > bytes || spare_.size() > kMostSpareBuffers) {
    const std::unique_ptr<Buffer::Block> oldest = std::move(spare_.front());
    spare_.erase(spare_.begin());
    spare_bytes_ -= oldest->bytes;
    wait(oldest->last_use);
  }
}

// Asked only when needed, since drivers are slow to tell.
std::size_t Device::budget() {
  if (!budget_) {
    budget_ = std::min(allowed_bytes_, (back_end_->free_memory() + spare_bytes_) / 4 * 3);
  }
  return *budget_;
}

Buffer Device::allocate(std::size_t bytes) {
  Buffer buffer;
  if (bytes == 0) return buffer;
  const std::size_t wanted = std::max(held_bytes_, held_before_job_) - held_before_job_ + bytes;
  const auto spare = std::ranges::find(spare_, bytes, &Buffer::Block::bytes);
  const bool is_spare = spare != spare_.end();
  const bool too_large = bytes > limits_.largest_buffer;
  if (too_large || wanted > (is_spare ? allowed_bytes_ : budget())) {
    throw OutOfMemory(fmt::format(
        "{} has too little memory: this job needs more than the {:.3g} MB that {}", label_,
        static_cast<double>(too_large ? limits_.largest_buffer : budget()) / 1e6,
        too_large ? "one buffer may hold" : "it may take"));
  }
  std::unique_ptr<Buffer::Block> block;
  if (is_spare) {
    block = std::move(*spare);
    spare_.erase(spare);
    spare_bytes_ -= bytes;
  } else {
    keep_spare(std::min(budget() - wanted, std::max(kBusyBytes, wanted)));
    block = std::make_unique<Buffer::Block>(Buffer::Block{back_end_->allocate(bytes), bytes, {}});
  }
  held_bytes_ += bytes;
  buffer.block_ = {block.release(), {this}};
  return buffer;
}

void Device::recover() {
  abandon_work();
  keep_spare(0);
}

int Device::fit(int most, int least, const std::function<void(int)>& job) {
  for (int size = most;; size = std::max(size / 2, least)) {
    try {
      job(size);
      return size;
    } catch (const OutOfMemory& error) {
      recover();
      if (size <= least) throw Error(fmt::format("{}, even in the smallest pieces", error.what()));
    }
  }
}

// Jobs

void Device::begin_job(std::optional<double> megabytes) {
  allowed_bytes_ = megabytes ? static_cast<std::size_t>(*megabytes * 1e6) : SIZE_MAX;
  budget_.reset();
  held_before_job_ = held_bytes_;
}

void Device::end_job() noexcept {
  abandon_work();
  keep_spare(std::min(kIdleBytes, allowed_bytes_));
}

Lease::Lease(Device& leased, std::mutex& turn, std::optional<double> megabytes)
    : device(leased), lock_(turn), seconds_before_(device.kernel_seconds()) {
  device.begin_job(megabytes);
}

Lease::~Lease() { device.end_job(); }

}  // namespace smalti::gpu
