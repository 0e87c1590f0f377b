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
constexpr hn::ScalableTag<std::int16_t> kPairs;
constexpr hn::ScalableTag<std::uint8_t> kBytes;
constexpr hn::ScalableTag<std::int8_t> kWeights;
constexpr int kLanes = hn::MaxLanes(kSums);
using Sums = hn::Vec<decltype(kSums)>;
using Pairs = hn::Vec<decltype(kPairs)>;
using Bytes = hn::Vec<decltype(kBytes)>;
using Factors = hn::Vec<decltype(kWeights)>;

// These have no dot product of four bytes, and add up pairs of products by the layer's Runs.
constexpr bool kInPairs = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

/// As many positions as have their sums in registers at once, with two vectors for each.
constexpr int kBlock = HWY_TARGET <= HWY_AVX3 ? 12 : kInPairs ? 6 : 4;

/// Without this, GCC does a block's multiplications first, copies every sum, and spills.
template <class Vector>
HWY_INLINE Vector in_register(Vector sums) {
#if HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(sums.raw));
#endif
  return sums;
}

HWY_INLINE Sums add_products(Bytes bytes, Factors weights, Sums sums) {
  return in_register(hn::SumOfMulQuadAccumulate(kSums, bytes, weights, sums));
}

HWY_INLINE Pairs add_products(Bytes bytes, Factors weights, Pairs sums) {
  const Pairs products = hn::SatWidenMulPairwiseAdd(kPairs, bytes, weights);
#if HWY_TARGET <= HWY_AVX2
  // From hn::Add(), GCC makes an addition and a copy.
  asm("vpaddw %1, %0, %0" : "+v"(sums.raw) : "v"(products.raw));
  return sums;
#else
  return hn::Add(sums, products);
#endif
}

/// Adds `quads` of taps to the sums of kCount positions, and moves `in` and `weights` past them.
/// Positions are kStep bytes apart, which is a constant so that one register addresses them all.
template <int kStep, int kVectors, int kCount, class Vector>
HWY_INLINE void add_taps(int quads, int outputs, const std::uint8_t*& in,
                         const std::int8_t*& weights, Vector (&sums)[kCount][kVectors]) {
  const std::uint8_t* end = in + 4 * quads;
  do {
    Factors factors[kVectors];
    for (int v = 0; v < kVectors; ++v) factors[v] = hn::LoadU(kWeights, weights + 4 * v * kLanes);
    HWY_UNROLL(12)
    for (int i = 0; i < kCount; ++i) {
      std::int32_t quad = 0;
      std::memcpy(&quad, in + i * kStep, sizeof(quad));
      const Bytes bytes = hn::BitCast(kBytes, hn::Set(kSums, quad));
      for (int v = 0; v < kVectors; ++v) sums[i][v] = add_products(bytes, factors[v], sums[i][v]);
    }
    weights += 4 * outputs;
    in += 4;
#if HWY_TARGET <= HWY_AVX2
    // Where positions overlap, GCC would carry their quads from step to step on the stack.
    asm("" : "+r"(in));
#endif
  } while (in != end);
}

template <class D, int kVectors, int kCount>
HWY_INLINE void start_from(D d, const hn::TFromD<D>* values, hn::Vec<D> (&sums)[kCount][kVectors]) {
  for (int v = 0; v < kVectors; ++v) {
    const hn::Vec<D> start = hn::LoadU(d, values + v * hn::MaxLanes(d));
    HWY_UNROLL(12)
    for (int i = 0; i < kCount; ++i) sums[i][v] = start;
  }
}

/// kVectors of outputs, from output `first`, at kCount positions from x.
template <int kStep, int kVectors, int kCount>
HWY_INLINE void convolve_block(const Layer& layer, const std::uint8_t* const* rows, int x,
                               int first, std::uint8_t* HWY_RESTRICT out) {
  const Shape shape = layer.shape;
  const int quads_in_row = shape.side * shape.inputs / 4;
  Sums sums[kCount][kVectors];
  start_from(kSums, (kInPairs ? layer.runs.biases : layer.biases).data() + first, sums);
  const std::int8_t* weights = layer.weights.data() + 4 * first;
  const std::int16_t* starts = layer.runs.starts.data() + 2 * first;
  const int* length = layer.runs.lengths.data();
  for (int row = 0; row < shape.side; ++row) {
    const std::uint8_t* in = rows[row] + x * kStep;
    if constexpr (kInPairs) {
      for (const std::uint8_t* end = in + 4 * quads_in_row; in != end;
           starts += 2 * shape.outputs) {
        Pairs pairs[kCount][kVectors];
        start_from(kPairs, starts, pairs);
        add_taps<kStep>(*length++, shape.outputs, in, weights, pairs);
        HWY_UNROLL(12)
        for (int i = 0; i < kCount; ++i) {
          for (int v = 0; v < kVectors; ++v) {
            sums[i][v] += hn::WidenMulPairwiseAdd(kSums, pairs[i][v], hn::Set(kPairs, 1));
          }
        }
      }
    } else {
      add_taps<kStep>(quads_in_row, shape.outputs, in, weights, sums);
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
  constexpr int kAll = kShape.outputs / kLanes;
  constexpr int kVectors = kAll % 2 == 0 ? 2 : kAll % 3 == 0 ? 3 : 1;
  constexpr int kCount = 2 * kBlock / std::max(kVectors, 2);
  if (width < kCount) return convolve_blocks<kStep, kVectors, 1>(layer, rows, width, out);
  convolve_blocks<kStep, kVectors, kCount>(layer, rows, width, out);
}

void convolve_any(const Layer& layer, const std::uint8_t* const* rows, int width,
                  std::uint8_t* out) {
  convolve_shape(layer, rows, width, out);
}

/// Each 64-bit lane works on one position, with its even and its odd features as 16-bit numbers.
void score_any(const Weights& weights, const std::uint8_t* features, int half, int width,
               std::int32_t* logits) {
  constexpr hn::ScalableTag<std::uint64_t> kEights;
  constexpr int kPositions = hn::MaxLanes(kEights);
  Pairs factors[2][4][2];
  for (int i = 0; i < 16; ++i) {
    const std::int16_t* from = &weights.head[2 * half + i / 8][kLogit][i / 2 % 4 * 8 + i % 2];
    factors[i / 8][i / 2 % 4][i % 2] = hn::Dup128VecFromValues(
        kPairs, from[0], from[2], from[4], from[6], from[0], from[2], from[4], from[6]);
  }
  const Sums biases = hn::OddEven(hn::Set(kSums, weights.head_biases[2 * half + 1][kLogit]),
                                  hn::Set(kSums, weights.head_biases[2 * half][kLogit]));
  for (int x = 0; x < width; x += kPositions) {
    std::uint64_t lanes[4 * kPositions] = {};
    const int count = std::min(kPositions, width - x);
    if (count == kPositions) {
      std::memcpy(lanes, features + x * kFeatures, sizeof lanes);
    } else {
      std::memcpy(lanes, features + x * kFeatures, count * kFeatures);
    }
    hn::Vec<decltype(kEights)> eights[4];
    hn::LoadInterleaved4(kEights, lanes, eights[0], eights[1], eights[2], eights[3]);
    Sums sums[2] = {hn::Zero(kSums), hn::Zero(kSums)};
    for (int i = 0; i < 4; ++i) {
      const auto both = hn::BitCast(hn::RebindToUnsigned<decltype(kPairs)>(), eights[i]);
      const Pairs even = hn::And(hn::BitCast(kPairs, both), hn::Set(kPairs, 0xff));
      const Pairs odd = hn::BitCast(kPairs, hn::ShiftRight<8>(both));
      for (int cell = 0; cell < 2; ++cell) {
        sums[cell] += hn::WidenMulPairwiseAdd(kSums, even, factors[cell][i][0]) +
                      hn::WidenMulPairwiseAdd(kSums, odd, factors[cell][i][1]);
      }
    }
    const Sums total =
        hn::OddEven(sums[1], sums[0]) + hn::Reverse2(kSums, hn::OddEven(sums[0], sums[1]));
    hn::StoreN(total + biases, kSums, logits + 2 * x, 2 * count);
  }
}

}  // namespace
}  // namespace smalti::birth_map::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::birth_map {

HWY_EXPORT(convolve_any);
HWY_EXPORT(score_any);

void convolve_row(const Layer& layer, const std::uint8_t* const* rows, int width,
                  std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(convolve_any)(layer, rows, width, out);
}

void score_row(const Weights& weights, const std::uint8_t* features, int half, int width,
               std::int32_t* logits) {
  HWY_DYNAMIC_DISPATCH(score_any)(weights, features, half, width, logits);
}

}  // namespace smalti::birth_map
#endif
