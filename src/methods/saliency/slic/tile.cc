#include "methods/saliency/slic/tile.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/slic/tile.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

constexpr std::int32_t kOutOfReach = 1 << 30;
constexpr float kLongestTerm = 1 << 28;
/// A row is a little longer than a tile's, so that those of a column share no cache set.
constexpr int kPitch = kTileWidth + kMaxLanes;

struct Winners {
  HWY_ALIGN std::int32_t distance[kTileRows * kPitch];
  HWY_ALIGN std::int32_t centre[kTileRows * kPitch];
};

struct Pixels {
  const std::int32_t* la;
  const std::int32_t* b;
  std::ptrdiff_t stride;
};

HWY_INLINE Ints squared_distance(Ints pairs, Ints others) {
  const hn::Repartition<std::int16_t, IntTag> halves;
  const auto step = hn::Sub(hn::BitCast(halves, pairs), hn::BitCast(halves, others));
  return hn::WidenMulPairwiseAdd(kInts, step, step);
}

HWY_INLINE Ints spatial_term(Ints position, float centre, float weight) {
  const Floats step = hn::Sub(to_floats(position), all(centre));
  const Floats term = hn::Mul(hn::Mul(step, step), all(weight));
  return hn::NearestInt(hn::Min(term, all(kLongestTerm)));
}

HWY_INLINE void compete(const Pixels pixels, const Tile& tile, const Visit visit,
                        const Centre centre, float weight, Winners& HWY_RESTRICT winners) {
  HWY_ALIGN std::int32_t row_terms[kTileRows];
  for (int row = 0; row < kTileRows; row += kLanes) {
    const Ints y = hn::MulAdd(hn::Iota(kInts, row), all(tile.row_step), all(tile.y));
    store(spatial_term(y, centre.y, weight), row_terms + row);
  }
  const Ints la = all(centre.colour[0] | centre.colour[1] << 16);
  const Ints b = all(centre.colour[2]);
  for (int x = visit.first_column / kLanes * kLanes; x < visit.end_column; x += kLanes) {
    const Ints column = hn::Iota(kInts, x);
    const auto inside =
        hn::And(hn::Ge(column, all(visit.first_column)), hn::Lt(column, all(visit.end_column)));
    const Ints column_term = hn::IfThenElse(
        inside, spatial_term(hn::Add(column, all(tile.x)), centre.x, weight), all(kOutOfReach));
    for (int row = visit.first_row; row < visit.end_row; ++row) {
      const std::ptrdiff_t from = row * pixels.stride + x;
      const int to = row * kPitch + x;
      const Ints distance = hn::Add(hn::Add(squared_distance(load(pixels.la + from), la),
                                            squared_distance(load(pixels.b + from), b)),
                                    hn::Add(column_term, all(row_terms[row])));
      const Ints best = load(winners.distance + to);
      store(hn::Min(distance, best), winners.distance + to);
      store(hn::IfThenElse(hn::Lt(distance, best), all(visit.centre), load(winners.centre + to)),
            winners.centre + to);
    }
  }
}

HWY_INLINE void add_up(const Pixels pixels, const Winners& winners, Visit& visit) {
  // Above b's 16 bits, a lane counts its pixels in 6 bits and adds up their rows in the rest.
  constexpr int kPixel = 1 << 16;
  constexpr int kRow = 1 << 22;
  std::array<Ints, 6> sums;
  sums.fill(all(0));
  for (int x = visit.first_column / kLanes * kLanes; x < visit.end_column; x += kLanes) {
    Ints la = all(0);
    Ints rest = all(0);
    Ints tally = all(kPixel + visit.first_row * kRow);
    for (int row = visit.first_row; row < visit.end_row; ++row) {
      const std::ptrdiff_t from = row * pixels.stride + x;
      const auto won = hn::Eq(load(winners.centre + row * kPitch + x), all(visit.centre));
      la = hn::Add(la, hn::IfThenElseZero(won, load(pixels.la + from)));
      rest = hn::Add(rest, hn::IfThenElseZero(won, hn::Add(load(pixels.b + from), tally)));
      tally = hn::Add(tally, all(kRow));
    }
    const Ints count = hn::And(high_half(rest), all(kRow / kPixel - 1));
    sums[0] = hn::Add(sums[0], low_half(la));
    sums[1] = hn::Add(sums[1], high_half(la));
    sums[2] = hn::Add(sums[2], low_half(rest));
    sums[3] = hn::MulAdd(count, hn::Iota(kInts, x), sums[3]);
    sums[4] = hn::Add(sums[4], hn::ShiftRight<22>(rest));
    sums[5] = hn::Add(sums[5], count);
  }
  for (int i = 0; i < 6; ++i) visit.sums[i] = sum(sums[i]);
}

}  // namespace

void assign(const LabImage& lab, std::span<const Centre> centres, float spatial_weight, Tile& tile,
            ImageView<std::int32_t> labels) {
  const Pixels pixels{lab.la.row(tile.y) + tile.x, lab.b.row(tile.y) + tile.x,
                      lab.la.stride() * tile.row_step};
  Winners winners;
  for (int row = 0; row < tile.rows; ++row) {
    for (int x = 0; x < tile.columns; x += kLanes) {
      store(all(kOutOfReach), winners.distance + row * kPitch + x);
      store(all(-1), winners.centre + row * kPitch + x);
    }
  }
  for (const Visit& visit : tile.visits) {
    compete(pixels, tile, visit, centres[visit.centre], spatial_weight, winners);
  }
  if (labels.data == nullptr) {
    for (Visit& visit : tile.visits) add_up(pixels, winners, visit);
    return;
  }
  for (int row = 0; row < tile.rows; ++row) {
    std::copy_n(winners.centre + row * kPitch, tile.columns, &labels(tile.x, tile.y + row));
  }
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(assign);

void assign_tile(const LabImage& lab, std::span<const Centre> centres, float spatial_weight,
                 Tile& tile, ImageView<std::int32_t> labels) {
  HWY_DYNAMIC_DISPATCH(assign)(lab, centres, spatial_weight, tile, labels);
}

}  // namespace smalti::salient
#endif
