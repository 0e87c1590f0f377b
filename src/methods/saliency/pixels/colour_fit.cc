#include "methods/saliency/pixels/colour_fit.h"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/pixels/colour_fit.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/pixels/rgb-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

/// Sums of the channels, the map and their products, and then the map's least and minus its most.
enum Moment { kR, kG, kB, kU, kRr, kRg, kRb, kRu, kGg, kGb, kGu, kBb, kBu, kLow, kHigh, kMoments };
using Moments = std::array<Floats, kMoments>;

HWY_INLINE Floats combine(int moment, Floats a, Floats b) {
  return moment < kLow ? hn::Add(a, b) : hn::Min(a, b);
}

HWY_INLINE Moments moments_of(const std::uint8_t* colours, const std::uint8_t* values) {
  const auto [r, g, b] = load_rgb(colours);
  const Floats u = to_floats(hn::LoadU(hn::Rebind<std::uint8_t, FloatTag>(), values));
  return {r,
          g,
          b,
          u,
          hn::Mul(r, r),
          hn::Mul(r, g),
          hn::Mul(r, b),
          hn::Mul(r, u),
          hn::Mul(g, g),
          hn::Mul(g, b),
          hn::Mul(g, u),
          hn::Mul(b, b),
          hn::Mul(b, u),
          u,
          hn::Neg(u)};
}

/// A copy of a row, with its last pixel repeated to fill `row`.
void extend(PictureView image, int y, std::vector<std::uint8_t>& row) {
  const std::size_t count = static_cast<std::size_t>(image.width) * image.channels;
  std::copy_n(image.row(std::min(y, image.height - 1)), count, row.begin());
  for (std::size_t i = count; i < row.size(); ++i) row[i] = row[i - image.channels];
}

/// The moments of a row of cells, with one more cell on either side.
class CellRow {
 public:
  explicit CellRow(int cells) : cells_(cells), moments_(padded(cells) + 2, kMoments) {
    moments_.fill(0);
    for (auto& row : colours_) row.resize(std::size_t{6} * padded(cells));
    for (auto& row : values_) row.resize(std::size_t{2} * padded(cells));
  }

  void read(PictureView rgb, ImageView<const std::uint8_t> map, int cell_row) {
    for (int i = 0; i < 2; ++i) {
      extend(rgb, 2 * cell_row + i, colours_[i]);
      extend(map, 2 * cell_row + i, values_[i]);
    }
    for (int cell = 0; cell < cells_; cell += kLanes) {
      const Moments left = column_moments(2 * cell);
      const Moments right = column_moments(2 * cell + kLanes);
      for (int m = 0; m < kMoments; ++m) {
        store(combine(m, hn::ConcatEven(kFloats, right[m], left[m]),
                      hn::ConcatOdd(kFloats, right[m], left[m])),
              moments_.row(m) + 1 + cell);
      }
    }
    for (int m = 0; m < kMoments; ++m) {
      moments_.row(m)[0] = moments_.row(m)[1];
      moments_.row(m)[cells_ + 1] = moments_.row(m)[cells_];
    }
    for (int m = 0; m < kMoments; ++m) {
      for (float* at = moments_.row(m); at < moments_.row(m) + cells_; at += kLanes) {
        store(combine(m, load(at), combine(m, load(at + 1), load(at + 2))), at);
      }
    }
  }

  /// Over three cells.
  Floats across(int moment, int cell) const { return load(moments_.row(moment) + cell); }

 private:
  HWY_INLINE Moments column_moments(std::size_t x) const {
    Moments upper = moments_of(&colours_[0][3 * x], &values_[0][x]);
    const Moments lower = moments_of(&colours_[1][3 * x], &values_[1][x]);
    for (int m = 0; m < kMoments; ++m) upper[m] = combine(m, upper[m], lower[m]);
    return upper;
  }

  int cells_;
  Plane<float> moments_;
  std::array<std::vector<std::uint8_t>, 2> colours_;
  std::array<std::vector<std::uint8_t>, 2> values_;
};

HWY_INLINE std::array<Floats, kFitTerms> regress(Moments mean) {
  for (int m = 0; m < kLow; ++m) mean[m] = hn::Mul(mean[m], all(1.0F / 36));
  const auto covariance = [&](int product, int a, int b, float ridge = 0) HWY_ATTR {
    return hn::Add(hn::NegMulAdd(mean[a], mean[b], mean[product]), all(ridge));
  };
  const auto cross = [](Floats a, Floats b, Floats c, Floats d)
                         HWY_ATTR { return hn::MulSub(a, b, hn::Mul(c, d)); };
  using Triple = std::array<Floats, 3>;
  const auto dot = [](const Triple& a, const Triple& b) HWY_ATTR {
    return hn::MulAdd(a[0], b[0], hn::MulAdd(a[1], b[1], hn::Mul(a[2], b[2])));
  };
  const Floats rr = covariance(kRr, kR, kR, kRidge);
  const Floats gg = covariance(kGg, kG, kG, kRidge);
  const Floats bb = covariance(kBb, kB, kB, kRidge);
  const Floats rg = covariance(kRg, kR, kG);
  const Floats rb = covariance(kRb, kR, kB);
  const Floats gb = covariance(kGb, kG, kB);
  const Triple with_map{covariance(kRu, kR, kU), covariance(kGu, kG, kU), covariance(kBu, kB, kU)};
  // The rows of the adjugate.
  const Triple red{cross(gg, bb, gb, gb), cross(rb, gb, rg, bb), cross(rg, gb, rb, gg)};
  const Triple green{red[1], cross(rr, bb, rb, rb), cross(rg, rb, rr, gb)};
  const Triple blue{red[2], green[2], cross(rr, gg, rg, rg)};
  const Floats scale = hn::Div(all(kSteepness), dot(red, {rr, rg, rb}));
  const Triple gain{hn::Mul(dot(red, with_map), scale), hn::Mul(dot(green, with_map), scale),
                    hn::Mul(dot(blue, with_map), scale)};
  const Floats middle = hn::Mul(hn::Sub(mean[kLow], mean[kHigh]), all(0.5F));
  const Floats at_mean = hn::MulAdd(hn::Sub(mean[kU], middle), all(kSteepness), middle);
  return {gain[0],    gain[1],
          gain[2],    hn::Sub(at_mean, dot(gain, {mean[kR], mean[kG], mean[kB]})),
          mean[kLow], hn::Neg(mean[kHigh])};
}

}  // namespace

ColourFit fit(PictureView rgb, ImageView<const std::uint8_t> map) {
  const int columns = (rgb.width + 1) / 2;
  const int rows = (rgb.height + 1) / 2;
  ColourFit result;
  for (Plane<float>& term : result) term = {columns, rows};
  std::array<CellRow, 3> ring{CellRow(columns), CellRow(columns), CellRow(columns)};
  ring[0].read(rgb, map, 0);
  for (int y = 0; y < rows; ++y) {
    if (y + 1 < rows) ring[(y + 1) % 3].read(rgb, map, y + 1);
    const CellRow& above = ring[std::max(y - 1, 0) % 3];
    const CellRow& below = ring[std::min(y + 1, rows - 1) % 3];
    for (int x = 0; x < columns; x += kLanes) {
      Moments window;
      for (int m = 0; m < kMoments; ++m) {
        window[m] = combine(m, ring[y % 3].across(m, x),
                            combine(m, above.across(m, x), below.across(m, x)));
      }
      const auto terms = regress(window);
      for (int term = 0; term < kFitTerms; ++term) store(terms[term], result[term].row(y) + x);
    }
  }
  return result;
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(fit);

ColourFit fit_colours(PictureView rgb, ImageView<const std::uint8_t> map) {
  return HWY_DYNAMIC_DISPATCH(fit)(rgb, map);
}

}  // namespace smalti::salient
#endif
