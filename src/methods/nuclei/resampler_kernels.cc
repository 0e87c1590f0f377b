#include "methods/nuclei/resampler_kernels.h"

#include <cstddef>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/nuclei/resampler_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::nuclei::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void halve_row(const std::uint8_t* upper, const std::uint8_t* lower, int width, std::uint8_t* out) {
  const hn::ScalableTag<std::uint8_t> bytes;
  const hn::Repartition<std::uint16_t, decltype(bytes)> words;
  const hn::Rebind<std::uint8_t, decltype(words)> halves;
  const auto mean = [&](auto above, auto below) HWY_ATTR {
    const auto sum = hn::Add(hn::SumsOf2(above), hn::SumsOf2(below));
    return hn::TruncateTo(halves, hn::ShiftRight<2>(hn::Add(sum, hn::Set(words, 2))));
  };
  const int lanes = static_cast<int>(hn::Lanes(words));
  int x = 0;
  for (; x + lanes <= width; x += lanes) {
    hn::Vec<decltype(bytes)> r0, g0, b0, r1, g1, b1;
    hn::LoadInterleaved3(bytes, upper + 6 * x, r0, g0, b0);
    hn::LoadInterleaved3(bytes, lower + 6 * x, r1, g1, b1);
    hn::StoreInterleaved3(mean(r0, r1), mean(g0, g1), mean(b0, b1), halves, out + 3 * x);
  }
  for (; x < width; ++x) {
    for (int i = 6 * x; i < 6 * x + 3; ++i) {
      out[i - 3 * x] = (upper[i] + upper[i + 3] + lower[i] + lower[i + 3] + 2) >> 2;
    }
  }
}

void add_row(const std::uint8_t* row, std::uint16_t weight, int samples, std::uint16_t* sums) {
  const hn::ScalableTag<std::uint16_t> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const int lanes = static_cast<int>(hn::Lanes(words));
  int i = 0;
  for (; i + lanes <= samples; i += lanes) {
    const auto values = hn::PromoteTo(words, hn::LoadU(bytes, row + i));
    hn::StoreU(hn::MulAdd(values, hn::Set(words, weight), hn::LoadU(words, sums + i)), words,
               sums + i);
  }
  for (; i < samples; ++i) sums[i] += weight * row[i];
}

void reduce_row(const std::uint16_t* sums, const Taps& taps, std::uint8_t* out) {
  const hn::FixedTag<std::uint32_t, 4> pixel;
  const hn::Rebind<std::uint16_t, decltype(pixel)> words;
  const hn::Rebind<std::uint8_t, decltype(pixel)> bytes;
  const std::uint16_t* weight = taps.weights.data();
  const int count = taps.count;
  for (const int first : taps.first) {
    auto sum = hn::Set(pixel, Taps::kWhole * Taps::kWhole / 2);
    for (int tap = 0; tap < count; ++tap) {
      const auto values = hn::PromoteTo(pixel, hn::LoadU(words, sums + 3 * (first + tap)));
      sum = hn::MulAdd(values, hn::Set(pixel, *weight++), sum);
    }
    std::uint8_t levels[4];
    hn::StoreU(hn::TruncateTo(bytes, hn::ShiftRight<16>(sum)), bytes, levels);
    std::memcpy(out, levels, 3);
    out += 3;
  }
}

}  // namespace smalti::nuclei::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::nuclei {

HWY_EXPORT(halve_row);
HWY_EXPORT(add_row);
HWY_EXPORT(reduce_row);

void halve_row(const std::uint8_t* upper, const std::uint8_t* lower, int width, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(halve_row)(upper, lower, width, out);
}

void add_row(const std::uint8_t* row, std::uint16_t weight, int samples, std::uint16_t* sums) {
  HWY_DYNAMIC_DISPATCH(add_row)(row, weight, samples, sums);
}

void reduce_row(const std::uint16_t* sums, const Taps& taps, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(reduce_row)(sums, taps, out);
}

}  // namespace smalti::nuclei
#endif
