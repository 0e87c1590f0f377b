#include "methods/saliency/pixels/lab.h"

#include "methods/saliency/pixels/bands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/pixels/lab.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/pixels/rgb-inl.h"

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

/// Lab's curve: a cube root with a straight foot.
HWY_INLINE Floats perceived(Floats t) {
  constexpr float kKnee = 216.0F / 24389;
  const Floats x = hn::Max(t, all(kKnee));
  // A float's bits are nearly its logarithm, which gives x^(-1/3) to 4%. One third-order step
  // takes that to 2e-4, and one of Newton's to the precision of a float.
  const Floats bits = to_floats(hn::BitCast(kInts, x));
  Floats r =
      hn::BitCast(kFloats, hn::NearestInt(hn::MulAdd(bits, all(-1.0F / 3), all(1.41993e9F))));
  const auto error = [&]() HWY_ATTR {
    return hn::NegMulAdd(hn::Mul(x, r), hn::Mul(r, r), all(1.0F));
  };
  const Floats first = error();
  r = hn::MulAdd(hn::Mul(r, first), hn::MulAdd(first, all(2.0F / 9), all(1.0F / 3)), r);
  r = hn::MulAdd(hn::Mul(r, all(1.0F / 3)), error(), r);
  return hn::IfThenElse(hn::Gt(t, all(kKnee)), hn::Mul(hn::Mul(x, r), r),
                        hn::MulAdd(t, all(841.0F / 108), all(4.0F / 29)));
}

HWY_INLINE Ints fixed(Floats value, float factor, float offset) {
  return hn::NearestInt(hn::MulAdd(value, all(factor * kLabScale), all(offset * kLabScale)));
}

}  // namespace

void convert_row(const std::uint8_t* pixels, std::ptrdiff_t count, std::int32_t* la,
                 std::int32_t* b) {
  for (std::ptrdiff_t i = 0; i < count; i += kLanes) {
    const Rgb coded = load_rgb(pixels + 3 * i);
    const Rgb light{linear_light(coded.red), linear_light(coded.green), linear_light(coded.blue)};
    // Each of X, Y and Z is a share of the white's.
    const auto blend = [&](float red, float blue) HWY_ATTR {
      return hn::MulAdd(hn::Sub(light.red, light.green), all(red),
                        hn::MulAdd(hn::Sub(light.blue, light.green), all(blue), light.green));
    };
    const Floats x = perceived(blend(0.4339499F, 0.1898403F));
    const Floats y = perceived(blend(0.2126729F, 0.0721750F));
    const Floats z = perceived(blend(0.0177566F, 0.8727754F));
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
