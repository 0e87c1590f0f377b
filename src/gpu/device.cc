#include "gpu/device.h"

#include <algorithm>
#include <cstring>

#include "core/execution.h"

namespace smalti::gpu {
namespace {

/// One thread copies at a fraction of what the bus carries.
void copy_in_parallel(std::span<const std::byte> from, std::byte* to) {
  constexpr std::size_t kPiece = std::size_t{512} << 10;
  parallel_for((from.size() + kPiece - 1) / kPiece, [&](std::size_t i) {
    const std::size_t at = i * kPiece;
    std::memcpy(to + at, from.data() + at, std::min(kPiece, from.size() - at));
  });
}

}  // namespace

Kernel& Device::kernel(const KernelSource& source) {
  std::unique_ptr<Kernel>& kernel = kernels_[source.name + '\n' + source.text];
  if (!kernel) kernel = compile(source);
  return *kernel;
}

void Device::upload(Buffer& to, std::size_t offset, std::span<const std::byte> from) {
  for (std::size_t at = 0; at < from.size(); at += kSlotBytes) {
    const std::size_t bytes = std::min(kSlotBytes, from.size() - at);
    next_slot_ = (next_slot_ + 1) % kSlots;
    copy_in_parallel(from.subspan(at, bytes), wait_for_slot(next_slot_));
    start_upload(next_slot_, to, offset + at, bytes);
  }
}

void Device::download(const Buffer& from, std::span<std::byte> to) {
  const auto slot = [](std::size_t at) { return static_cast<int>(at / kSlotBytes % kSlots); };
  const auto bytes = [&](std::size_t at) { return std::min(kSlotBytes, to.size() - at); };
  const auto start = [&](std::size_t at) {
    if (at >= to.size()) return;
    wait_for_slot(slot(at));
    start_download(slot(at), from, at, bytes(at));
  };
  start(0);
  for (std::size_t at = 0; at < to.size(); at += kSlotBytes) {
    start(at + kSlotBytes);
    copy_in_parallel({wait_for_slot(slot(at)), bytes(at)}, to.data() + at);
  }
}

}  // namespace smalti::gpu
