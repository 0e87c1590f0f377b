#include <lcms2.h>

#include <array>

#include "photo/photos.h"

namespace smalti {
namespace {

using testing::ElementsAre;
using vips::VImage;
using Byte = std::uint8_t;
using Colours = PhotoTest;

std::vector<Byte> save_and_close(cmsHPROFILE profile) {
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile, nullptr, &size);
  std::vector<Byte> bytes(size);
  cmsSaveProfileToMem(profile, bytes.data(), &size);
  cmsCloseProfile(profile);
  return bytes;
}

/// Adobe RGB's primaries, or grey, with a pure power curve.
std::vector<Byte> profile_with(double gamma, bool grey) {
  const cmsCIExyY white{0.3127, 0.3290, 1};
  const cmsCIExyYTRIPLE primaries{{0.64, 0.33, 1}, {0.21, 0.71, 1}, {0.15, 0.06, 1}};
  cmsToneCurve* const curve = cmsBuildGamma(nullptr, gamma);
  std::array curves{curve, curve, curve};
  cmsHPROFILE profile = grey ? cmsCreateGrayProfile(&white, curve)
                             : cmsCreateRGBProfile(&white, &primaries, curves.data());
  cmsFreeToneCurve(curve);
  return save_and_close(profile);
}

/// The samples that show this sRGB picture under profile_with(), from the published formulas.
template <class T>
Image<T> encode(const Picture& srgb, double gamma) {
  constexpr double kToAdobe[3][3] = {{0.71513, 0.28487, 0}, {0, 1, 0}, {0, 0.04116, 0.95884}};
  const auto linear = [](double v) {
    return v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
  };
  const int colours = srgb.channels() < 3 ? 1 : 3;
  Image<T> image(srgb.width(), 1, srgb.channels());
  for (int x = 0; x < srgb.width(); ++x) {
    for (int c = 0; c < srgb.channels(); ++c) {
      double value = srgb(x, 0, c) / 255.0;
      if (c < colours) {
        double light = 0;
        for (int i = 0; i < 3; ++i)
          light += kToAdobe[c][i] * linear(srgb(x, 0, i % colours) / 255.);
        value = std::pow(light, 1 / gamma);
      }
      image(x, 0, c) = std::is_integral_v<T> ? value * std::numeric_limits<T>::max() + 0.5 : value;
    }
  }
  return image;
}

/// Near the edge of the gamut, rounding to 8 bits is many levels.
Picture moderate_colours(int channels) {
  Picture picture = noise<Byte>(500, 1, channels);
  for (Byte& sample : picture.samples()) sample = 48 + sample * 3 / 4;
  return picture;
}

TEST_F(Colours, FollowTheProfileAtEveryDepth) {
  for (int channels = 1; channels <= 4; ++channels) {
    const auto expect_same = [&]<class T>(T, const char* name, double gamma, int tolerance) {
      const Picture srgb =
          sizeof(T) == 1 ? moderate_colours(channels) : noise<Byte>(500, 1, channels);
      const std::vector<Byte> profile = profile_with(gamma, channels < 3);
      write_photo(path(name), encode<T>(srgb, gamma), profile);
      EXPECT_LE(largest_difference<Byte>(srgb, read_picture(path(name))), tolerance)
          << name << ", " << channels << " channels, gamma " << gamma;
      const StoredImage kept = read_samples(path(name));
      EXPECT_EQ(kept.profile, profile);
      EXPECT_EQ(values(to_picture(kept)), values(read_picture(path(name))));
    };
    expect_same(Byte{}, "8.png", 1.8, 3);
    expect_same(std::uint16_t{}, "16.png", 2.2, 2);
    expect_same(std::uint16_t{}, "16.tif", 1, 2);
    expect_same(float{}, "32.tif", 1, 2);
    if (channels >= 3) expect_same(Byte{}, "8.webp", 2.2, 3);
  }
}

TEST_F(Colours, StayUnderAProfileThatIsSrgbOrUseless) {
  const Picture picture = noise<Byte>(50, 40, 3);
  std::vector<Byte> damaged = profile_with(1, false);
  damaged.resize(140);
  for (const auto& profile :
       {save_and_close(cmsCreate_sRGBProfile()), profile_with(1, true), damaged}) {
    write_photo(path("a.png"), picture, profile);
    EXPECT_EQ(largest_difference<Byte>(picture, read_picture(path("a.png"))), 0);
  }
}

TEST_F(Colours, ComeFromCmykAndLab) {
  const Picture srgb = image_of<Byte>(1, 3, {180, 90, 80});
  const VImage image = photo::wrap(srgb.view());
  image
      .icc_transform(
          "cmyk",
          VImage::option()->set("input_profile", "srgb")->set("black_point_compensation", true))
      .tiffsave(path("cmyk.tif").c_str());
  image.colourspace(VIPS_INTERPRETATION_LABS).tiffsave(path("lab.tif").c_str());
  for (const char* name : {"cmyk.tif", "lab.tif"}) {
    EXPECT_LE(largest_difference<Byte>(srgb, read_picture(path(name))), 3) << name;
    EXPECT_THAT(read_samples(path(name)).profile, testing::IsEmpty());
  }
}

TEST_F(Colours, OfTwelveBitsAreBrightBesideAlphaOfSixteen) {
  const StoredImage image{image_of<std::uint16_t>(2, 2, {4095, 65535, 819, 13107})};
  EXPECT_THAT(values(to_picture(image)), ElementsAre(255, 255, 51, 51));
}

TEST_F(Colours, ComeFromFloatsInAnyUsualRange) {
  for (const float white : {1.0F, 255.0F, 65535.0F, 0x1p32F}) {
    const StoredImage image{image_of<float>(4, 1, {-white / 9, white / 5, white, white * 1.5F})};
    EXPECT_THAT(values(to_picture(image)), ElementsAre(0, 51, 255, 255)) << white;
  }
}

}  // namespace
}  // namespace smalti
