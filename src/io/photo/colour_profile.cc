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

/// Linear light in fixed point. Colours outside sRGB have channels below 0 or above kWhite.
constexpr int kWhite = 1 << 14;
constexpr int kFurthest = 4 * kWhite;
constexpr int kFieldBits = 18;

/// The sRGB level of each light from -kFurthest to kFurthest.
const std::vector<std::uint8_t>& srgb_levels() {
  static const std::vector<std::uint8_t> levels = [] {
    std::vector<std::uint8_t> table(kFurthest);
    for (int i = 0; i < kWhite; ++i) {
      const double v = static_cast<double>(i) / kWhite;
      table.push_back(
          std::lround(255 * (v <= 0.0031308 ? 12.92 * v : 1.055 * std::pow(v, 1 / 2.4) - 0.055)));
    }
    table.resize(2 * kFurthest + 1, 255);
    return table;
  }();
  return levels;
}

/// For the usual RGB profile, which is three curves and a matrix; null for any other. Little CMS
/// takes several times as long, and at 16 bits is many levels out near the edge of sRGB.
template <class T>
RowConverter<T> through_matrix(const Profile& profile, int channels) {
  // From XYZ, adapted to D50 as profiles have it.
  constexpr double kToSrgb[3][3] = {{3.1338561, -1.6168667, -0.4906146},
                                    {-0.9787684, 1.9161415, 0.0334540},
                                    {0.0719453, -0.2289914, 1.4052427}};
  constexpr cmsTagSignature kCurves[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  constexpr cmsTagSignature kPrimaries[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                            cmsSigBlueColorantTag};
  constexpr int kDropped = sizeof(T) == 1 ? 0 : 2;
  constexpr int kSteps = 1 << (8 * sizeof(T) - kDropped);
  if (channels < 3 || cmsIsTag(profile.get(), cmsSigAToB0Tag) != 0) return nullptr;

  // What each sample adds to sRGB's red, green and blue, as three fields of one number.
  std::vector<std::int64_t> shares(3 * kSteps);
  std::array<double, 3> reach{};
  for (int c = 0; c < 3; ++c) {
    const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(profile.get(), kCurves[c]));
    const auto* xyz = static_cast<const cmsCIEXYZ*>(cmsReadTag(profile.get(), kPrimaries[c]));
    if (curve == nullptr || xyz == nullptr) return nullptr;
    std::array<double, 3> primary{};
    for (int i = 0; i < 3; ++i) {
      primary[i] =
          kWhite * (kToSrgb[i][0] * xyz->X + kToSrgb[i][1] * xyz->Y + kToSrgb[i][2] * xyz->Z);
      reach[i] += std::abs(primary[i]) + 1;
      if (reach[i] > kFurthest) return nullptr;
    }
    for (int step = 0; step < kSteps; ++step) {
      const float light = cmsEvalToneCurveFloat(curve, static_cast<float>(step) / (kSteps - 1));
      for (int i = 0; i < 3; ++i) {
        // fmax() takes care of a damaged curve's NaN.
        const std::int64_t share = std::llround(primary[i] * std::fmin(std::fmax(light, 0), 1));
        shares[c * kSteps + step] += (share + (c == 0 ? kFurthest : 0)) << (i * kFieldBits);
      }
    }
  }
  return [shares = std::move(shares), channels](const T* from, std::uint8_t* to, int width) {
    const std::int64_t* const table = shares.data();
    const std::uint8_t* const levels = srgb_levels().data();
    const int step = channels;
    for (int x = 0; x < width; ++x, from += step, to += step) {
      std::int64_t light = 0;
      for (int c = 0; c < 3; ++c) light += table[c * kSteps + (from[c] >> kDropped)];
      for (int c = 0; c < 3; ++c)
        to[c] = levels[(light >> c * kFieldBits) & ((1 << kFieldBits) - 1)];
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
  RowConverter<T> convert = through_matrix<T>(profile, channels);
  if (!convert) convert = through_lcms<T>(profile, channels);
  if (!convert || changes_nothing(convert, channels)) return nullptr;
  return std::make_shared<const RowConverter<T>>(std::move(convert));
}

}  // namespace

template <class T>
std::shared_ptr<const RowConverter<T>> converter_to_srgb(std::span<const std::uint8_t> icc,
                                                         int channels) {
  if (icc.empty()) return nullptr;
  // Making a converter can take longer than reading a small photo, and a folder's photos mostly
  // share their profile, so each thread keeps its last.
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
