#include "methods/nuclei/birth_map/convolve.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/nuclei/birth_map/convolve.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::birth_map::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::int32_t> kSums;
constexpr hn::ScalableTag<std::uint8_t> kBytes;
constexpr hn::ScalableTag<std::int8_t> kWeights;
constexpr int kLanes = hn::MaxLanes(kSums);
using Sums = hn::Vec<decltype(kSums)>;
using Bytes = hn::Vec<decltype(kBytes)>;
using Factors = hn::Vec<decltype(kWeights)>;

/// As many positions as have their sums in registers at once.
constexpr int kBlock = HWY_TARGET <= HWY_AVX3_DL ? 12 : 4;

HWY_INLINE Sums add_products(Bytes bytes, Factors weights, Sums sums) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::ScalableTag<std::int16_t> pairs;  // kMostWeight keeps these from saturating.
  return hn::Add(sums, hn::SumsOf2(hn::SatWidenMulPairwiseAdd(pairs, bytes, weights)));
#else
  return hn::SumOfMulQuadAccumulate(kSums, bytes, weights, sums);
#endif
}

/// kVectors of outputs, from output `first`, at kCount positions from x. Positions are kStep bytes
/// apart in the input, which is a constant so that one register addresses them all.
template <int kStep, int kVectors, int kCount>
HWY_INLINE void convolve_block(const Layer& layer, const std::uint8_t* const* rows, int x,
                               int first, std::uint8_t* HWY_RESTRICT out) {
  const Shape shape = layer.shape;
  Sums sums[kCount][kVectors];
  for (int v = 0; v < kVectors; ++v) {
    const Sums bias = hn::LoadU(kSums, layer.biases.data() + first + v * kLanes);
    HWY_UNROLL(12)
    for (int i = 0; i < kCount; ++i) sums[i][v] = bias;
  }
  const std::int8_t* weights = layer.weights.data() + 4 * first;
  for (int row = 0; row < shape.side; ++row) {
    const std::uint8_t* in = rows[row] + x * kStep;
    for (const std::uint8_t* end = in + shape.side * shape.inputs; in != end; in += 4) {
      Factors factors[kVectors];
      for (int v = 0; v < kVectors; ++v) factors[v] = hn::LoadU(kWeights, weights + 4 * v * kLanes);
      weights += 4 * shape.outputs;
      HWY_UNROLL(12)
      for (int i = 0; i < kCount; ++i) {
        std::int32_t quad = 0;
        std::memcpy(&quad, in + i * kStep, sizeof(quad));
        const Bytes bytes = hn::BitCast(kBytes, hn::Set(kSums, quad));
        for (int v = 0; v < kVectors; ++v) sums[i][v] = add_products(bytes, factors[v], sums[i][v]);
      }
    }
  }
  const hn::Rebind<std::uint8_t, decltype(kSums)> narrow;
  for (int v = 0; v < kVectors; ++v) {
    const Sums shifts = hn::LoadU(kSums, layer.shifts.data() + first + v * kLanes);
    HWY_UNROLL(12)
    for (int i = 0; i < kCount; ++i) {
      hn::StoreU(hn::DemoteTo(narrow, hn::Shr(sums[i][v], shifts)), narrow,
                 out + (x + i) * shape.outputs + first + v * kLanes);
    }
  }
}

/// Requires kCount <= width. The last block overlaps the one before it.
template <int kStep, int kVectors, int kCount>
void convolve_blocks(const Layer& layer, const std::uint8_t* const* rows, int width,
                     std::uint8_t* out) {
  for (int first = 0; first < layer.shape.outputs; first += kVectors * kLanes) {
    for (int x = 0; x < width; x += kCount) {
      convolve_block<kStep, kVectors, kCount>(layer, rows, std::min(x, width - kCount), first, out);
    }
  }
}

template <int kIndex = 0>
void convolve_shape(const Layer& layer, const std::uint8_t* const* rows, int width,
                    std::uint8_t* out) {
  constexpr Shape kShape = kShapes[kIndex];
  if constexpr (kIndex + 1 < kLayers) {
    if (layer.shape != kShape) return convolve_shape<kIndex + 1>(layer, rows, width, out);
  }
  constexpr int kStep = kShape.stride * kShape.inputs;
  constexpr int kVectors = std::min(2, kShape.outputs / kLanes);
  if (width < kBlock) return convolve_blocks<kStep, kVectors, 1>(layer, rows, width, out);
  convolve_blocks<kStep, kVectors, kBlock>(layer, rows, width, out);
}

void convolve_any(const Layer& layer, const std::uint8_t* const* rows, int width,
                  std::uint8_t* out) {
  convolve_shape(layer, rows, width, out);
}

}  // namespace
}  // namespace smalti::birth_map::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::birth_map {

HWY_EXPORT(convolve_any);

void convolve_row(const Layer& layer, const std::uint8_t* const* rows, int width,
                  std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(convolve_any)(layer, rows, width, out);
}

}  // namespace smalti::birth_map
#endif
