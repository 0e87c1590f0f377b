// Loading RGB bytes as floats.
#if defined(SMALTI_SALIENCY_RGB_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SALIENCY_RGB_INL_H
#undef SMALTI_SALIENCY_RGB_INL_H
#else
#define SMALTI_SALIENCY_RGB_INL_H
#endif

#include "methods/saliency/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

struct Rgb {
  Floats red;
  Floats green;
  Floats blue;
};

/// One vector of pixels, from 0 to 255.
HWY_INLINE Rgb load_rgb(const std::uint8_t* pixels) {
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  hn::Vec<decltype(bytes)> red;
  hn::Vec<decltype(bytes)> green;
  hn::Vec<decltype(bytes)> blue;
  hn::LoadInterleaved3(bytes, pixels, red, green, blue);
  return {to_floats(red), to_floats(green), to_floats(blue)};
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
