// The direct filter on 8-bit samples, with AVX-512's byte permutes and dot products.
//
// Each 32-bit lane holds one pixel's quad of taps (byte_plan.h). Two permutes look up the digits of
// 64 weights, and a dot product adds a digit of four weighted samples to each pixel's sum. Samples
// are signed, with 128 taken off, as the dot product needs.

#include "methods/bilateral/tuning.h"
// The line above must stay first.
#include <algorithm>
#include <vector>

#include "methods/bilateral/byte_plan.h"
#include "methods/bilateral/direct.h"
#include "methods/bilateral/lookahead.h"
#include "methods/bilateral/vector_buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/bilateral/byte_filter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/bilateral/pixels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3_DL
namespace {

constexpr hn::Full512<std::uint8_t> kBytes;
constexpr hn::Full512<std::int8_t> kSigned;
constexpr hn::Full512<std::int16_t> kPairs;
constexpr hn::Full512<std::int32_t> kInts;
constexpr hn::Full512<float> kFloats;
using Bytes = hn::Vec512<std::uint8_t>;
using Signed = hn::Vec512<std::int8_t>;

/// Pixels from one plane to the next, and before the tile's first.
constexpr std::ptrdiff_t kPitch = kTileSpan + kTileStep;
constexpr std::ptrdiff_t kLeft = kTileStep;
static_assert(kLargestByteRadius <= kLeft);

template <int kLength>
HWY_INLINE Bytes look_up(const BytePlan::Digits* table, Bytes distance) {
  const auto part = [table](int i) { return hn::Load(kBytes, table[i].at).raw; };
  if constexpr (kLength == 128) {
    return {_mm512_permutex2var_epi8(part(0), distance.raw, part(1))};
  } else {
    // Each permute replaces the distances in its half of the table, and leaves the other lanes.
    const __mmask64 far = _mm512_movepi8_mask(distance.raw);
    const __m512i near = _mm512_mask2_permutex2var_epi8(part(0), distance.raw, ~far, part(1));
    return {_mm512_mask2_permutex2var_epi8(part(2), near, far, part(3))};
  }
}

/// Copies a tile and its margins to planes whose rows lie `stride` apart. Returns the alpha that
/// all of them have, or 0.
int spread_tile(const Raster& raster, const Rectangle& tile, int radius, std::int8_t* origin,
                std::ptrdiff_t stride) {
  const int count = tile.width + 2 * radius;
  const int colours = raster.colours();
  const int alpha =
      raster.has_alpha() ? std::to_integer<int>(raster.at(tile.x, tile.y)[colours]) : 1;
  bool uniform = true;
  RowReader reader(raster, tile.x - radius, count);
  ChannelRows<std::uint8_t> rows;
  for (int y = -radius; y < tile.height + radius; ++y) {
    const std::uint8_t* samples =
        rows.split(reader.row<std::uint8_t>(tile.y + y), raster.channels, count);
    for (int c = 0; c < colours; ++c, samples += kTileSpan) {
      for (int x = 0; x < count; x += 64) {
        hn::StoreU(
            hn::BitCast(kSigned, hn::Xor(hn::LoadU(kBytes, samples + x), hn::Set(kBytes, 128))),
            kSigned, origin + y * stride + c * kPitch + x - radius);
      }
    }
    if (raster.has_alpha()) uniform &= std::count(samples, samples + count, alpha) == count;
  }
  return uniform ? alpha : 0;
}

template <int kGuides, int kColours, bool kPlain, int kLength>
class ByteKernel {
 public:
  ByteKernel(const DirectJob& job, BytePlan plan)
      : job_(job), plan_(std::move(plan)), radius_(job.spatial.radius()) {
    for (const BytePlan::Quad& quad : plan_.quads) {
      const std::ptrdiff_t column = quad.dy * kStride;
      taps_.push_back({column - quad.dx, column + (quad.dx == 0 ? radius_ * kStride : quad.dx),
                       quad.table * 2 * kParts});
    }
  }

  bool operator()(const Rectangle& tile) const {
    // Zeroed, since the lanes past the tile's last pixel read all of it.
    std::vector<std::int8_t> planes((tile.height + 2 * radius_ + 1) * kStride);
    std::int8_t* origin = planes.data() + radius_ * kStride + kLeft;
    const int alpha =
        spread_tile(job_.images.image, tile, radius_, origin + kValues * kPitch, kStride);
    if (alpha == 0) return false;
    if (!kPlain) spread_tile(job_.images.guide, tile, radius_, origin, kStride);

    const auto pairs = vector_buffer<std::int16_t>((2 * radius_ + 1) * kStride);
    ChannelRows<std::uint8_t> results;
    std::fill_n(results[kColours], tile.width, alpha);
    for (int y = 0; y < tile.height; ++y) {
      pair_rows(origin + y * kStride, tile.width, pairs.get() + kLeft);
      Lookahead lookahead(job_.images, tile, tile.height + y, y, 1);  // The next tile is below.
      for (int x = 0; x < tile.width; x += 16 * kVectors) {
        lookahead.fetch(16 * kVectors);
        filter_block(pairs.get() + kLeft + x, results[0] + x);
      }
      const OutputRaster& out = job_.images.out;
      results.join(out.channels, tile.width,
                   reinterpret_cast<std::uint8_t*>(out.at(tile.x, tile.y + y)));
    }
    return true;
  }

 private:
  static constexpr int kValues = kPlain ? 0 : kGuides;  ///< The image's first plane.
  static constexpr int kPlanes = kValues + kColours;
  static constexpr std::ptrdiff_t kStride = kPlanes * kPitch;
  static constexpr int kParts = kLength / 64;
  /// Of 16 pixels each, in a block: as many as have registers for their sums.
  static constexpr int kVectors = kGuides + kColours == 2 ? 4 : 2;

  /// Where a quad's two pairs lie, from the pair of the pixel with itself, and its table.
  struct Tap {
    std::ptrdiff_t first;
    std::ptrdiff_t second;
    std::ptrdiff_t table;
  };
  /// Of each colour's weighted samples, and last of the weights.
  using Sums = hn::Vec512<float>[kVectors][kColours + 1];

  /// Row d of `pairs` gets the samples d above and d below each pixel, for d from 0 to the radius,
  /// and row radius + d those d to its left and right.
  void pair_rows(const std::int8_t* row, int width, std::int16_t* pairs) const {
    const int end = round_up(width, 64);
    for (int d = 0; d <= 2 * radius_; ++d) {
      const bool upright = d <= radius_;
      const std::ptrdiff_t reach = upright ? d * kStride : d - radius_;
      const int margin = upright && d > 0 ? round_up(radius_, 32) : 0;
      for (int plane = 0; plane < kPlanes; ++plane) {
        const std::int8_t* from = row + plane * kPitch;
        std::int16_t* to = pairs + d * kStride + plane * kPitch;
        for (int x = -margin; x < end + margin; x += 64) {
          const Signed a = hn::LoadU(kSigned, from + x - reach);
          const Signed b = hn::LoadU(kSigned, from + x + reach);
          hn::Store(hn::BitCast(kPairs, hn::InterleaveWholeLower(kSigned, a, b)), kPairs, to + x);
          hn::Store(hn::BitCast(kPairs, hn::InterleaveWholeUpper(kSigned, a, b)), kPairs,
                    to + x + 32);
        }
      }
    }
  }

  /// Two vectors share 32 pixels, in the order that packing their results undoes.
  static HWY_INLINE Signed quads(const std::int16_t* first, const std::int16_t* second, int vector,
                                 int plane) {
    const auto a = hn::LoadU(kPairs, first + plane * kPitch + vector / 2 * 32);
    const auto b = hn::LoadU(kPairs, second + plane * kPitch + vector / 2 * 32);
    return hn::BitCast(kSigned, vector % 2 == 0 ? hn::InterleaveLower(kPairs, a, b)
                                                : hn::InterleaveUpper(kPairs, a, b));
  }

  static HWY_INLINE Bytes difference(Signed a, Signed b) {
    if constexpr (kLength == 128) return hn::BitCast(kBytes, hn::Abs(hn::SaturatedSub(a, b)));
    return hn::BitCast(kBytes, hn::Sub(hn::Max(a, b), hn::Min(a, b)));
  }

  /// Adds the window but for its centre, with weights whose two digits are worth this much.
  HWY_INLINE void add_window(const std::int16_t* block, const BytePlan::Digits* tables,
                             float first_unit, float second_unit, Sums& sums) const {
    Signed centre[kVectors][kGuides];
    hn::Vec512<std::int32_t> whole[kVectors][kColours + 1][2];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
#pragma GCC unroll 4
      for (int c = 0; c < kGuides; ++c) centre[v][c] = quads(block, block, v, c);
#pragma GCC unroll 4
      for (int c = 0; c <= kColours; ++c) whole[v][c][0] = whole[v][c][1] = hn::Zero(kInts);
    }
    for (const Tap& tap : taps_) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        Signed samples[kPlanes + 1];
#pragma GCC unroll 8
        for (int c = 0; c < kPlanes; ++c)
          samples[c] = quads(block + tap.first, block + tap.second, v, c);
        samples[kPlanes] = hn::Set(kSigned, 1);
        Bytes distance = difference(samples[0], centre[v][0]);
#pragma GCC unroll 4
        for (int c = 1; c < kGuides; ++c) {
          distance = hn::SaturatedAdd(distance, difference(samples[c], centre[v][c]));
        }
        if (kLength == 128) distance = hn::Min(distance, hn::Set(kBytes, 127));
#pragma GCC unroll 2
        for (int digit = 0; digit < 2; ++digit) {
          const Bytes weights = look_up<kLength>(tables + tap.table + digit * kParts, distance);
#pragma GCC unroll 4
          for (int c = 0; c <= kColours; ++c) {
            whole[v][c][digit] = hn::SumOfMulQuadAccumulate(kInts, weights, samples[kValues + c],
                                                            whole[v][c][digit]);
          }
        }
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
#pragma GCC unroll 4
      for (int c = 0; c <= kColours; ++c) {
        sums[v][c] =
            hn::MulAdd(hn::ConvertTo(kFloats, whole[v][c][0]), hn::Set(kFloats, first_unit),
                       hn::MulAdd(hn::ConvertTo(kFloats, whole[v][c][1]),
                                  hn::Set(kFloats, second_unit), sums[v][c]));
      }
    }
  }

  static HWY_INLINE hn::Vec512<float> own_sample(const std::int16_t* block, int vector,
                                                 int colour) {
    const auto fourfold = hn::BitCast(kInts, quads(block, block, vector, kValues + colour));
    return hn::ConvertTo(kFloats, hn::ShiftRight<24>(fourfold));
  }

  /// Whether the plan's bound allows any pixel to be too far off.
  HWY_INLINE bool in_doubt(const std::int16_t* block, const Sums& sums) const {
    auto worst = hn::Zero(kFloats);
    for (int v = 0; v < kVectors; ++v) {
      const auto total = sums[v][kColours];
      auto moved = hn::Zero(kFloats);  // Times the total.
      for (int c = 0; c < kColours; ++c) {
        moved = hn::Max(moved, hn::Abs(hn::NegMulAdd(own_sample(block, v, c), total, sums[v][c])));
      }
      const auto spare = hn::MulSub(total, hn::Set(kFloats, BytePlan::kTolerance),
                                    hn::Set(kFloats, plan_.sum_error));
      worst = hn::Max(
          worst, hn::MulSub(moved, hn::Set(kFloats, plan_.total_error), hn::Mul(spare, total)));
    }
    return !hn::AllFalse(kFloats, hn::Gt(worst, hn::Zero(kFloats)));
  }

  HWY_NOINLINE void refine(const std::int16_t* block, Sums& sums) const {
    add_window(block, plan_.fine_tables.data(), BytePlan::kFineUnit, -BytePlan::kFineUnit, sums);
  }

  HWY_NOINLINE void filter_block(const std::int16_t* block, std::uint8_t* results) const {
    Sums sums;
    for (int v = 0; v < kVectors; ++v) {
      sums[v][kColours] = hn::Set(kFloats, plan_.centre_weight);
      for (int c = 0; c < kColours; ++c)
        sums[v][c] = hn::Mul(own_sample(block, v, c), sums[v][kColours]);
    }
    add_window(block, plan_.tables.data(), 256, 1, sums);
    if (!plan_.fine_tables.empty() && in_doubt(block, sums)) refine(block, sums);
    for (int v = 0; v < kVectors; v += 2) {
      const auto share = [&](int i) { return hn::Div(hn::Set(kFloats, 1), sums[v + i][kColours]); };
      const hn::Vec512<float> shares[2] = {share(0), share(1)};
      for (int c = 0; c < kColours; ++c) {
        const auto level = [&](int i) {
          return hn::ConvertInRangeTo(
              kInts, hn::MulAdd(sums[v + i][c], shares[i], hn::Set(kFloats, 128.5F)));
        };
        const hn::Full256<std::uint8_t> half;
        hn::Store(hn::DemoteTo(half, hn::ReorderDemote2To(kPairs, level(0), level(1))), half,
                  results + c * kTileSpan + v * 16);
      }
    }
  }

  const DirectJob& job_;
  BytePlan plan_;
  int radius_;
  std::vector<Tap> taps_;
};

template <int kGuides, int kColours, bool kPlain>
TileFilter make_kernel(const DirectJob& job, BytePlan& plan) {
  if (plan.length == 128) return ByteKernel<kGuides, kColours, kPlain, 128>(job, std::move(plan));
  return ByteKernel<kGuides, kColours, kPlain, 256>(job, std::move(plan));
}

}  // namespace

TileFilter make_byte_filter(const DirectJob& job) {
  std::optional<BytePlan> plan = BytePlan::make(job);
  if (!plan) return {};
  const bool grey = job.images.image.colours() == 1;
  if (job.images.plain()) {
    return grey ? make_kernel<1, 1, true>(job, *plan) : make_kernel<3, 3, true>(job, *plan);
  }
  if (job.guide_planes() == 1) {
    return grey ? make_kernel<1, 1, false>(job, *plan) : make_kernel<1, 3, false>(job, *plan);
  }
  return grey ? make_kernel<3, 1, false>(job, *plan) : make_kernel<3, 3, false>(job, *plan);
}
#else
TileFilter make_byte_filter(const DirectJob& /*job*/) { return {}; }
#endif

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::bilateral_filter {

HWY_EXPORT(make_byte_filter);

TileFilter byte_filter(const DirectJob& job) { return HWY_DYNAMIC_DISPATCH(make_byte_filter)(job); }

}  // namespace smalti::bilateral_filter
#endif
