#include "vector_peak.h"

#include <algorithm>

#include "core/execution.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector_peak.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

double operations_a_second() {
  const hn::ScalableTag<float> d;
  // Enough independent chains to hide each operation's latency, and few enough for 16 registers.
  constexpr int kProducts = 8;
  constexpr int kSums = 4;
  constexpr int kRounds = 20'000'000;
  volatile float unknown = 0.5F;
  const auto half = hn::Set(d, unknown);
  hn::Vec<decltype(d)> chains[kProducts + kSums];
  for (auto& chain : chains) chain = hn::Set(d, unknown);
  const Stopwatch stopwatch;
  for (int round = 0; round < kRounds; ++round) {
    HWY_UNROLL(8)
    for (int i = 0; i < kProducts; ++i) {
      chains[i] = hn::MulAdd(chains[i], half, half);
      chains[kProducts + i % kSums] = hn::Add(chains[kProducts + i % kSums], half);
    }
  }
  auto total = half;
  for (const auto& chain : chains) total = hn::Add(total, chain);
  unknown = hn::GetLane(total);
  return 2.0 * kProducts * kRounds * static_cast<double>(hn::Lanes(d)) / stopwatch.seconds();
}

}  // namespace smalti::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti {

HWY_EXPORT(operations_a_second);

double vector_peak() {
  double best = 0;
  for (int i = 0; i < 5; ++i) best = std::max(best, HWY_DYNAMIC_DISPATCH(operations_a_second)());
  return best;
}

}  // namespace smalti
#endif
