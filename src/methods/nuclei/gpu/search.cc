#include "methods/nuclei/gpu/search.h"

#include <algorithm>
#include <bit>
#include <exception>
#include <utility>

namespace smalti::nuclei {
namespace {

constexpr const char* kListText =
#include "list.cl.inc"
    ;

/// Larger pieces would fill no GPU better, and would leave its cache.
constexpr int kMostSide = 1024;
/// Before a list's records. It starts with their count.
constexpr std::size_t kHeaderBytes = 16;

int group_size(const gpu::Limits& limits) { return gpu::fit_group(limits, 128); }

}  // namespace

std::string program_head(const gpu::Limits& limits) {
  return gpu::define("GROUP", group_size(limits)) + kListText;
}

gpu::Kernel kernel_of(gpu::Device& device, const std::string& text, const std::string& name) {
  return device.program(text).kernel(name, group_size(device.limits()));
}

GpuSearch::GpuSearch(std::shared_ptr<Gpu> gpu, Needs needs)
    : gpu_(std::move(gpu)), needs_(std::move(needs)) {
  gpu::Device& device = gpu_->lease.device;
  const auto allocate = [&](std::size_t bytes) {
    gpu::Buffer buffer = device.allocate(bytes);
    device.zero(buffer);  // A driver may give the memory only when it is used.
    return buffer;
  };
  const unsigned most = std::clamp(gpu_->side, kLeastSide, kMostSide);
  side_ = device.fit(static_cast<int>(std::bit_ceil(most)), kLeastSide, [&](int side) {
    capacity_ = std::max(side * side / needs_.pixels_per_record, kLeastCapacity);
    const std::size_t whole = side + 2 * needs_.margin;
    Buffers buffers{allocate(3 * whole * whole)};
    for (const std::size_t bytes : needs_.scratch(side)) buffers.scratch.push_back(allocate(bytes));
    for (gpu::Buffer& list : buffers.lists) {
      list = allocate(kHeaderBytes + capacity_ * needs_.record_bytes);
    }
    device.kernel_seconds();
    buffers_ = std::move(buffers);
  });
}

// `core` is from the corner of the window's own.
void GpuSearch::search(const Job& job, const Rectangle& core, int side) {
  const int margins = 2 * needs_.margin;
  for (int y = 0; y < core.height; y += side) {
    for (int x = 0; x < core.width; x += side) {
      const Rectangle piece{core.x + x, core.y + y, std::min(side, core.width - x),
                            std::min(side, core.height - y)};
      if (search_piece(job, {piece.x, piece.y, piece.width + margins, piece.height + margins})) {
        continue;
      }
      if (side == kLeastSide) throw Error("the GPU gave more births than are possible");
      search(job, piece, side / 2);
    }
  }
}

/// False if the records did not fit the list.
bool GpuSearch::search_piece(const Job& job, const Rectangle& part) {
  gpu::Device& device = gpu_->lease.device;
  const gpu::Buffer* list = nullptr;
  std::exception_ptr failure;
  // It may run on another thread, while this one waits for its result.
  std::packaged_task<bool()> collect([&] {
    if (failure) std::rethrow_exception(failure);
    std::array<int, 1> count{};
    device.download(*list, count);
    if (count[0] > capacity_) return false;
    device.download(*list, job.room_for(count[0]), kHeaderBytes);
    return true;
  });
  std::future<bool> fitted = collect.get_future();

  ++arrived_;
  std::unique_lock lock(mutex_);
  turn_ = 1 - turn_;
  list = &buffers_.lists[turn_];
  try {
    device.upload(buffers_.pixels, job.window.crop(part));
    job.launch({device, part, buffers_.pixels, buffers_.scratch, *list, capacity_});
  } catch (...) {
    failure = std::current_exception();
  }
  if (pending_.valid()) pending_();
  pending_ = std::move(collect);
  if (--arrived_ == 0) std::exchange(pending_, {})();
  lock.unlock();
  return fitted.get();
}

}  // namespace smalti::nuclei
