#include "methods/saliency/cues/texture.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/cues/texture.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

Plane<std::int32_t> sobel(const LabImage& lab) {
  const int width = lab.width();
  Plane<std::int32_t> result(width, lab.height());
  // Down each column, with the edge repeated on either side.
  Plane<std::int32_t> columns(width + 2 + kMaxLanes, 2);
  columns.fill(0);
  std::int32_t* smooth = columns.row(0) + 1;
  std::int32_t* slope = columns.row(1) + 1;
  for (int y = 0; y < lab.height(); ++y) {
    for (int x = 0; x < width; x += kLanes) {
      const Ints above = low_half(load(lab.la.row(std::max(y - 1, 0)) + x));
      const Ints here = low_half(load(lab.la.row(y) + x));
      const Ints below = low_half(load(lab.la.row(std::min(y + 1, lab.height() - 1)) + x));
      store(hn::Add(hn::Add(above, below), hn::Add(here, here)), smooth + x);
      store(hn::Sub(below, above), slope + x);
    }
    for (std::int32_t* row : {smooth, slope}) {
      row[-1] = row[0];
      row[width] = row[width - 1];
    }
    for (int x = 0; x < width; x += kLanes) {
      static_assert(kLabScale == 2 * kGradientScale);
      const Ints across = hn::Sub(load(smooth + x + 1), load(smooth + x - 1));
      const Ints down = hn::Add(hn::Add(load(slope + x - 1), load(slope + x + 1)),
                                hn::ShiftLeft<1>(load(slope + x)));
      store(hn::Or(hn::ShiftRight<1>(hn::Abs(across)),
                   hn::ShiftLeft<16>(hn::ShiftRight<1>(hn::Abs(down)))),
            result.row(y) + x);
    }
  }
  return result;
}

void bins_of(const LabImage& lab, const Plane<std::int32_t>& gradient, float mean_a, float mean_b,
             int y, std::uint16_t* bins) {
  const hn::Rebind<std::uint16_t, IntTag> halves;
  const auto level = [](Floats value, int levels) HWY_ATTR {
    return hn::Clamp(hn::ConvertTo(kInts, value), all(0), all(levels - 1));
  };
  constexpr float kLight = 16;  // One level of L.
  constexpr float kTexture =
      14;  // The first level of the gradient; the others are 4 and 9 times it.
  const auto chroma = [&](Ints fixed, float mean, int channel) HWY_ATTR {
    const Floats step = hn::MulSub(to_floats(fixed), all(1.0F / kLabScale),
                                   all(mean + static_cast<float>(kLabOffsets[channel])));
    return level(hn::Add(hn::CopySign(hn::Sqrt(hn::Abs(step)), step), all(8.0F)), 16);
  };
  for (int x = 0; x < lab.width(); x += kLanes) {
    const Ints la = load(lab.la.row(y) + x);
    const Ints slopes = load(gradient.row(y) + x);
    const Floats slope = to_floats(hn::Add(low_half(slopes), high_half(slopes)));
    Ints bin = level(hn::Mul(to_floats(low_half(la)), all(1 / (kLight * kLabScale))), 8);
    bin = hn::Add(hn::ShiftLeft<4>(bin), chroma(high_half(la), mean_a, 1));
    bin = hn::Add(hn::ShiftLeft<4>(bin), chroma(load(lab.b.row(y) + x), mean_b, 2));
    bin = hn::Add(hn::ShiftLeft<2>(bin),
                  level(hn::Sqrt(hn::Mul(slope, all(1 / (kTexture * kGradientScale)))), 4));
    hn::StoreU(hn::DemoteTo(halves, bin), halves, bins + x);
  }
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(sobel);
HWY_EXPORT(bins_of);

Plane<std::int32_t> gradients(const LabImage& lab) { return HWY_DYNAMIC_DISPATCH(sobel)(lab); }

void bin_row(const LabImage& lab, const Plane<std::int32_t>& gradient, float mean_a, float mean_b,
             int y, std::uint16_t* bins) {
  HWY_DYNAMIC_DISPATCH(bins_of)(lab, gradient, mean_a, mean_b, y, bins);
}

}  // namespace smalti::salient
#endif
