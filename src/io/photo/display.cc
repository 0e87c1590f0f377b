// From stored samples to the colours that a viewer shows.
#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <vector>

#include "core/execution.h"
#include "core/image_checks.h"
#include "io/photo/formats.h"
#include "smalti/error.h"

namespace smalti {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Transform = std::shared_ptr<void>;

template <class Body>
void for_each_row(int width, int height, const Body& body) {
  const int rows = std::max(1, (1 << 16) / width);
  parallel_for((height + rows - 1) / rows, [&](std::size_t band) {
    const int top = static_cast<int>(band) * rows;
    for (int y = top; y < std::min(top + rows, height); ++y) body(y);
  });
}

Profile srgb_profile(bool grey) {
  Profile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  if (!grey) return srgb;
  const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(srgb.get(), cmsSigRedTRCTag));
  return {cmsCreateGrayProfile(cmsD50_xyY(), curve), cmsCloseProfile};
}

/// Whether a lattice of colours comes through to within rounding.
template <class T>
bool changes_nothing(const Transform& transform, int channels) {
  constexpr int kCount = 16 * 16 * 16;
  std::vector<T> before(kCount * channels);
  std::vector<std::uint8_t> expected(before.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    expected[i] = (i / channels >> 4 * (i % channels)) % 16 * 17;
    before[i] = expected[i] * (sizeof(T) == 1 ? 1 : 257);
  }
  std::vector<std::uint8_t> after = expected;
  cmsDoTransform(transform.get(), before.data(), after.data(), kCount);
  return std::ranges::equal(after, expected, [](int a, int b) { return std::abs(a - b) <= 1; });
}

/// To 8-bit sRGB; it leaves the output's alpha alone. Null for a profile that is sRGB already, or
/// that cannot be read, which viewers ignore too.
template <class T>
Transform make_transform(std::span<const std::uint8_t> icc, int channels) {
  const Profile profile(cmsOpenProfileFromMem(icc.data(), icc.size()), cmsCloseProfile);
  if (!profile) return nullptr;
  const bool grey = channels < 3;
  const cmsUInt32Number layout = COLORSPACE_SH(grey ? PT_GRAY : PT_RGB) |
                                 CHANNELS_SH(grey ? 1 : 3) | EXTRA_SH(1 - channels % 2);
  cmsHTRANSFORM made = cmsCreateTransform(
      profile.get(), layout | BYTES_SH(sizeof(T)), srgb_profile(grey).get(), layout | BYTES_SH(1),
      INTENT_RELATIVE_COLORIMETRIC,
      cmsFLAGS_NOCACHE | cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_CLUT_PRE_LINEARIZATION);
  if (made == nullptr) return nullptr;
  const Transform transform(made, cmsDeleteTransform);
  return changes_nothing<T>(transform, channels) ? nullptr : transform;
}

/// Making a transform takes longer than reading a small photo, and a folder's photos mostly share
/// their profile, so each thread keeps its last.
template <class T>
Transform transform_for(std::span<const std::uint8_t> icc, int channels) {
  if (icc.empty()) return nullptr;
  thread_local struct {
    std::vector<std::uint8_t> icc;
    int channels = 0;
    Transform transform;
  } last;
  if (channels != last.channels || !std::ranges::equal(icc, last.icc)) {
    last = {{icc.begin(), icc.end()}, channels, make_transform<T>(icc, channels)};
  }
  return last.transform;
}

void display_row(const std::uint16_t* from, std::uint8_t* to, int width, int channels,
                 const Transform& transform) {
  std::transform(from, from + width * channels, to, [](unsigned v) { return (v + 128) / 257; });
  if (transform) cmsDoTransform(transform.get(), from, to, width);
}

/// Floats have no fixed range. Most run to 1, with highlights somewhat beyond; the others are
/// 8-bit or 16-bit values that were converted as they stood.
float white_level(std::span<const float> samples) {
  if (!std::ranges::all_of(samples, [](float v) { return std::isfinite(v); })) {
    throw InputError("it holds NaN or infinity, which is no colour");
  }
  const auto beyond = [&](float level) {
    return std::ranges::count_if(samples, [=](float v) { return v > level; }) >
           std::ssize(samples) / 100;
  };
  if (!beyond(8)) return 1;
  return beyond(512) ? 65535 : 255;
}

void display(const Picture& from, std::span<const std::uint8_t> profile, Picture& to) {
  std::ranges::copy(from.samples(), to.samples().begin());
  photo::convert_to_srgb(to.view(), profile);
}

void display(const Image<std::uint16_t>& from, std::span<const std::uint8_t> profile, Picture& to) {
  const Transform transform = transform_for<std::uint16_t>(profile, to.channels());
  for_each_row(to.width(), to.height(), [&](int y) {
    display_row(from.row(y), to.row(y), to.width(), to.channels(), transform);
  });
}

void display(const Image<float>& from, std::span<const std::uint8_t> profile, Picture& to) {
  const Transform transform = transform_for<std::uint16_t>(profile, to.channels());
  const float scale = 65535 / white_level(from.samples());
  for_each_row(to.width(), to.height(), [&](int y) {
    std::vector<std::uint16_t> row(to.view().stride);
    std::transform(from.row(y), from.row(y) + row.size(), row.begin(),
                   [=](float v) { return std::clamp(v * scale + 0.5F, 0.0F, 65535.0F); });
    display_row(row.data(), to.row(y), to.width(), to.channels(), transform);
  });
}

}  // namespace

void photo::convert_to_srgb(ImageView<std::uint8_t> picture,
                            std::span<const std::uint8_t> profile) {
  const Transform transform = transform_for<std::uint8_t>(profile, picture.channels);
  if (!transform) return;
  for_each_row(picture.width, picture.height, [&](int y) {
    cmsDoTransform(transform.get(), picture.row(y), picture.row(y), picture.width);
  });
}

Picture to_picture(const StoredImage& image) {
  return std::visit(
      [&](const auto& samples) {
        require_image(samples.view(), 4, "the image");
        Picture picture(samples.width(), samples.height(), samples.channels());
        display(samples, image.profile, picture);
        return picture;
      },
      image.samples);
}

}  // namespace smalti
