#include "methods/saliency/pixels/lab.h"

#include "core/bands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/pixels/lab.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/pixels/rgb-inl.h"
#include "simd/lab-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

/// sRGB's curve, from 0-255 to 0-1. The quartic is within 0.02 of it in L.
HWY_INLINE Floats linear_light(Floats value) {
  const Floats t = hn::Mul(value, all(1.0F / 255));
  Floats power = hn::MulAdd(t, all(-0.12019258F), all(0.53207379F));
  power = hn::MulAdd(t, power, all(0.55780358F));
  power = hn::MulAdd(t, power, all(0.02872772F));
  power = hn::MulAdd(t, power, all(0.0010393F));
  return hn::IfThenElse(hn::Lt(value, all(11.0F)), hn::Mul(t, all(1 / 12.92F)), power);
}

HWY_INLINE Ints fixed(Floats value, float factor, float offset) {
  return hn::NearestInt(hn::MulAdd(value, all(factor * kLabScale), all(offset * kLabScale)));
}

}  // namespace

void convert_row(const std::uint8_t* pixels, std::ptrdiff_t count, std::int32_t* la,
                 std::int32_t* b) {
  for (std::ptrdiff_t i = 0; i < count; i += kLanes) {
    const Rgb coded = load_rgb(pixels + 3 * i);
    const auto [x, y, z] = smalti::HWY_NAMESPACE::perceived_xyz(
        linear_light(coded.red), linear_light(coded.green), linear_light(coded.blue));
    const Ints a = fixed(hn::Sub(x, y), 500, kLabOffsets[1]);
    store(hn::Or(fixed(y, 116, -16), hn::ShiftLeft<16>(a)), la + i);
    store(fixed(hn::Sub(y, z), 200, kLabOffsets[2]), b + i);
  }
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(convert_row);

LabImage to_lab(const OpaquePicture& picture) {
  LabImage lab{{picture.width(), picture.height()}, {picture.width(), picture.height()}};
  for_each_band(picture.height(), picture.width(), [&](int first, int end) {
    std::vector<std::uint8_t> scratch;
    const auto convert = HWY_DYNAMIC_POINTER(convert_row);
    for (int y = first; y < end; ++y) {
      convert(picture.row(y, scratch), lab.la.stride(), lab.la.row(y), lab.b.row(y));
    }
  });
  return lab;
}

}  // namespace smalti::salient
#endif
