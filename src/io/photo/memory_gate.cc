#include "io/photo/memory_gate.h"

#include "core/memory.h"

namespace smalti {

double working_memory(const PhotoShape& shape) {
  constexpr int kSampleBytes[] = {1, 2, 4};
  const int pixel = shape.channels * kSampleBytes[static_cast<int>(shape.type)];
  return (2.0 * pixel + 4) * shape.width * shape.height;
}

MemoryGate::MemoryGate() : MemoryGate(memory_limit() / 4) {}

MemoryGate::Pass::Pass(MemoryGate& gate, double bytes) : gate_(gate), bytes_(bytes) {
  std::unique_lock lock(gate.mutex_);
  gate.left_.wait(lock, [&] { return bytes <= gate.free_ || gate.holders_ == 0; });
  gate.free_ -= bytes;
  ++gate.holders_;
}

MemoryGate::Pass::~Pass() {
  const std::lock_guard lock(gate_.mutex_);
  gate_.free_ += bytes_;
  --gate_.holders_;
  gate_.left_.notify_all();
}

}  // namespace smalti
