#include "io/photo/colour_profile.h"

#include <lcms2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <vector>

namespace smalti::photo {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;

constexpr int kIntent = INTENT_RELATIVE_COLORIMETRIC;

/// Without the cache, threads can share a transform. With the tone curves kept out of its table,
/// 16-bit shadows are right too.
constexpr cmsUInt32Number kFlags = cmsFLAGS_NOCACHE | cmsFLAGS_BLACKPOINTCOMPENSATION |
                                   cmsFLAGS_CLUT_PRE_LINEARIZATION |
                                   cmsFLAGS_CLUT_POST_LINEARIZATION;

Profile srgb_profile(bool grey) {
  Profile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  if (!grey) return srgb;
  const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(srgb.get(), cmsSigRedTRCTag));
  return {cmsCreateGrayProfile(cmsD50_xyY(), curve), cmsCloseProfile};
}

template <class T>
RowConverter<T> through_lcms(const Profile& profile, int channels) {
  const bool grey = channels < 3;
  const cmsUInt32Number layout = COLORSPACE_SH(grey ? PT_GRAY : PT_RGB) |
                                 CHANNELS_SH(grey ? 1 : 3) | EXTRA_SH(1 - channels % 2);
  cmsHTRANSFORM made =
      cmsCreateTransform(profile.get(), layout | BYTES_SH(sizeof(T)), srgb_profile(grey).get(),
                         layout | BYTES_SH(1), kIntent, kFlags);
  if (made == nullptr) return nullptr;
  return [transform = std::shared_ptr<void>(made, cmsDeleteTransform)](
             const T* from, std::uint8_t* to, int width) {
    cmsDoTransform(transform.get(), from, to, width);
  };
}

/// For the usual RGB profile, which is three curves and a matrix; null for any other. At 16 bits,
/// Little CMS's table is many levels out near the edge of sRGB, and its exact route is slow.
RowConverter<std::uint16_t> through_matrix(const Profile& profile, int channels) {
  // From XYZ, adapted to D50 as profiles have it.
  constexpr double kToSrgb[3][3] = {{3.1338561, -1.6168667, -0.4906146},
                                    {-0.9787684, 1.9161415, 0.0334540},
                                    {0.0719453, -0.2289914, 1.4052427}};
  constexpr cmsTagSignature kCurves[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  constexpr cmsTagSignature kPrimaries[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                            cmsSigBlueColorantTag};
  constexpr int kTop = (1 << 14) - 1;  // Both tables have 14 bits.
  if (channels < 3 || cmsIsTag(profile.get(), cmsSigAToB0Tag) != 0) return nullptr;

  std::array<std::vector<float>, 3> light;
  std::array<std::array<float, 3>, 3> matrix{};
  for (int c = 0; c < 3; ++c) {
    const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(profile.get(), kCurves[c]));
    const auto* xyz = static_cast<const cmsCIEXYZ*>(cmsReadTag(profile.get(), kPrimaries[c]));
    if (curve == nullptr || xyz == nullptr) return nullptr;
    for (int i = 0; i <= kTop; ++i) {
      light[c].push_back(cmsEvalToneCurveFloat(curve, static_cast<float>(i) / kTop));
    }
    for (int row = 0; row < 3; ++row) {
      const double* const to = kToSrgb[row];
      matrix[row][c] = kTop * (to[0] * xyz->X + to[1] * xyz->Y + to[2] * xyz->Z);
    }
  }
  std::vector<std::uint8_t> levels(kTop + 1);
  for (int i = 0; i <= kTop; ++i) {
    const double v = static_cast<double>(i) / kTop;
    levels[i] =
        std::lround(255 * (v <= 0.0031308 ? 12.92 * v : 1.055 * std::pow(v, 1 / 2.4) - 0.055));
  }
  return [=](const std::uint16_t* from, std::uint8_t* to, int width) {
    for (int x = 0; x < width; ++x, from += channels, to += channels) {
      const float red = light[0][from[0] >> 2];
      const float green = light[1][from[1] >> 2];
      const float blue = light[2][from[2] >> 2];
      for (int c = 0; c < 3; ++c) {
        const float sum = matrix[c][0] * red + matrix[c][1] * green + matrix[c][2] * blue + 0.5F;
        // In this order, the NaN of a damaged curve becomes 0.
        to[c] = levels[static_cast<int>(std::min<float>(std::max(0.0F, sum), kTop))];
      }
    }
  };
}

/// Whether a lattice of colours comes through to within rounding.
template <class T>
bool changes_nothing(const RowConverter<T>& convert, int channels) {
  constexpr int kCount = 16 * 16 * 16;
  std::vector<T> before(kCount * channels);
  std::vector<std::uint8_t> expected(before.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    expected[i] = (i / channels >> 4 * (i % channels)) % 16 * 17;
    before[i] = expected[i] * (sizeof(T) == 1 ? 1 : 257);
  }
  std::vector<std::uint8_t> after = expected;
  convert(before.data(), after.data(), kCount);
  return std::ranges::equal(after, expected, [](int a, int b) { return std::abs(a - b) <= 1; });
}

template <class T>
std::shared_ptr<const RowConverter<T>> make_converter(std::span<const std::uint8_t> icc,
                                                      int channels) {
  const Profile profile(cmsOpenProfileFromMem(icc.data(), icc.size()), cmsCloseProfile);
  if (!profile) return nullptr;
  RowConverter<T> convert;
  if constexpr (sizeof(T) == 2) convert = through_matrix(profile, channels);
  if (!convert) convert = through_lcms<T>(profile, channels);
  if (!convert || changes_nothing(convert, channels)) return nullptr;
  return std::make_shared<const RowConverter<T>>(std::move(convert));
}

}  // namespace

template <class T>
std::shared_ptr<const RowConverter<T>> converter_to_srgb(std::span<const std::uint8_t> icc,
                                                         int channels) {
  if (icc.empty()) return nullptr;
  // Making a converter takes longer than reading a small photo, and a folder's photos mostly share
  // their profile, so each thread keeps its last.
  thread_local struct {
    std::vector<std::uint8_t> icc;
    int channels = 0;
    std::shared_ptr<const RowConverter<T>> converter;
  } last;
  if (channels != last.channels || !std::ranges::equal(icc, last.icc)) {
    last = {{icc.begin(), icc.end()}, channels, make_converter<T>(icc, channels)};
  }
  return last.converter;
}

template std::shared_ptr<const RowConverter<std::uint8_t>> converter_to_srgb(
    std::span<const std::uint8_t>, int);
template std::shared_ptr<const RowConverter<std::uint16_t>> converter_to_srgb(
    std::span<const std::uint8_t>, int);

}  // namespace smalti::photo
