// Odd sizes and layouts, and what is refused.
#include <gtest/gtest.h>

#include "depth/scenes.h"
#include "support/expect.h"

namespace smalti {
namespace {

using std::uint8_t;

template <class T>
class AnyDepth : public testing::Test {
 protected:
  static Image<T> rough(int width, int height) {
    Gaussian gaussian;
    return draw<T>(width, height, [&](int x, int y) {
      return (x + 3 * y) % 23 == 22 ? 0 : disc_levels(x, y) + gaussian();
    });
  }

  static std::vector<DepthOptions> settings() {
    return {{},
            {.fill = true, .temporal = true},
            {.qp = 40, .bits = 8},
            {.quality = DepthQuality::kHigh, .qp = 45, .bits = 8},
            {.preset = Preset::kPaper},
            {.preset = Preset::kPaper, .qp = 40, .bits = 8}};
  }
};
using SampleTypes = testing::Types<uint8_t, std::uint16_t, float>;
TYPED_TEST_SUITE(AnyDepth, SampleTypes);

TYPED_TEST(AnyDepth, TinyImagesGiveValidResults) {
  auto settings = this->settings();
  settings.push_back({.preset = Preset::kPaper, .qp = 40, .bits = 8, .radius = 15});
  for (const auto& [width, height] : {std::pair(1, 1), {2, 2}, {1, 9}, {9, 1}, {7, 5}}) {
    const auto depth =
        draw<TypeParam>(width, height, [](int x, int y) { return 100 + (x + y) % 3; });
    for (const int factor : {1, 2, 5}) {
      const Picture guide = random_picture(width * factor, height * factor, 1 + width % 4, 255, 1);
      const auto middle = draw<float>(guide.width(), guide.height(), [](int, int) { return 101; });
      for (const DepthOptions& options : settings) {
        EXPECT_LE(largest_difference(filtered(depth, guide, options), middle), 2)
            << width << "x" << height;
      }
    }
  }
}

TYPED_TEST(AnyDepth, TheOutputMayBeTheInput) {
  const Picture guide = paint(530, 70, in_disc);
  for (const DepthOptions& options : this->settings()) {
    Image<TypeParam> depth = this->rough(530, 70);
    const Image<TypeParam> expected = filtered(depth, guide, options);
    filter_depth<TypeParam>({depth, guide}, depth.view(), options);
    EXPECT_TRUE(same_bits(depth, expected));
  }
}

TYPED_TEST(AnyDepth, TheOutputMayOverlapTheInput) {
  const Picture guide = paint(60, 40, in_disc);
  for (const DepthOptions& options : this->settings()) {
    for (const int factor : {1, 2}) {
      Image<TypeParam> whole = this->rough(64, 44);
      const auto input = whole.view().crop({0, 0, 60 / factor, 40 / factor});
      const auto out = whole.view().crop({3, 2, 60, 40});
      const auto expected =
          filtered(draw<TypeParam>(input.width, input.height, input), guide, options);
      filter_depth<TypeParam>({input, guide}, out, options);
      EXPECT_TRUE(same_bits(draw<TypeParam>(60, 40, out), expected));
      EXPECT_EQ(whole(63, 20), this->rough(64, 44)(63, 20));
    }
  }
}

TEST(CodedDepthInPlace, TheOutputMayOverlapTheGuide) {
  const Picture depth = random_picture(1100, 150, 1, 40, 1);
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    const DepthOptions options{.preset = preset, .qp = 40};
    for (const int factor : {1, 2}) {
      const Picture input = picked(depth, factor, 0);
      Picture guide = random_picture(1100, 150, 1, 40, 2);
      const Picture expected = filtered(input, guide, options);
      filter_depth<uint8_t>({input, guide}, guide.view(), options);
      EXPECT_TRUE(same_bits(guide, expected));
    }
    Picture all = random_picture(1100, 150, 1, 40, 1);
    filter_depth<uint8_t>({all, all}, all.view(), options);
    EXPECT_TRUE(same_bits(all, filtered(depth, depth, options)));
  }
}

TYPED_TEST(AnyDepth, ThreadsChangeNothing) {
  const Picture guide = paint(300, 130, in_disc);
  for (const DepthOptions& options : this->settings()) {
    for (const Image<TypeParam>& depth : {this->rough(300, 130), this->rough(150, 65)}) {
      EXPECT_TRUE(same_bits(filtered(depth, guide, options, {.threads = 1}),
                            filtered(depth, guide, options, {.threads = 4})));
    }
  }
}

TYPED_TEST(AnyDepth, AGreyGuideIsTheSameInAnyLayout) {
  const Picture grey = random_picture(70, 20, 1, 50, 1);
  const Image<TypeParam> depth = this->rough(70, 20);
  for (const int channels : {2, 3, 4}) {
    Picture guide = random_picture(70, 20, channels, 255, 2);
    for (int i = 0; i < 70 * 20; ++i)
      std::fill_n(&guide.samples()[i * channels], channels < 3 ? 1 : 3, grey.samples()[i]);
    for (const DepthOptions& options : this->settings()) {
      EXPECT_TRUE(same_bits(filtered(depth, guide, options), filtered(depth, grey, options)));
    }
  }
}

TEST(DepthInput, ExtremeFloatsStayFinite) {
  std::mt19937 random(1);
  const Picture guide = random_picture(64, 48, 3, 255, 1);
  for (const auto& [least, octaves] : {std::pair(-140, 267), {-135, 20}, {120, 7}}) {
    for (const int factor : {1, 4}) {
      const auto depth =
          draw<float>(64 / factor, 48 / factor, [&, least = least, octaves = octaves](int, int) {
            return std::ldexp(1.0, least + static_cast<int>(random() % octaves));
          });
      for (const DepthOptions& options : {DepthOptions{.fill = true}, {.preset = Preset::kPaper}}) {
        const Image<float> out = filtered(depth, guide, options);
        EXPECT_TRUE(std::ranges::all_of(out.samples(), [](float z) {
          return z > 0 && std::isfinite(z);
        })) << least;
      }
    }
  }
}

TEST(DepthInput, SizesThatDoNotFitAreBothGiven) {
  const Picture guide = random_picture(64, 48, 3, 255, 1);
  for (const auto& [width, height] :
       {std::pair(48, 64), {64, 47}, {63, 47}, {128, 96}, {32, 32}, {64, 24}}) {
    const Picture depth = random_picture(width, height, 1, 255, 1);
    EXPECT_THAT([&] { filtered(depth, guide); },
                Refuses(std::to_string(width) + " x " + std::to_string(height), "64 x 48"));
  }
  EXPECT_EQ(filtered(random_picture(40, 30, 1, 255, 1), guide).width(), 64);
  Picture small = random_picture(32, 24, 1, 255, 1);
  EXPECT_THAT(
      [&] {
        filter_depth<uint8_t>({small, guide}, small.view());
      },
      Refuses("32 x 24", "64 x 48"));
  EXPECT_THAT([&] { filtered(guide, guide); }, Refuses("the depth has 3 channels"));
  EXPECT_THAT([&] { filtered(Picture(), guide); }, Refuses("the depth has no pixels"));
}

TEST(DepthInput, AmbiguousSamplesAreRefused) {
  const Picture guide = random_picture(8, 8, 3, 255, 1);
  const auto deep = draw<std::uint16_t>(8, 8, [](int x, int) { return 1020 + x; });
  EXPECT_THAT([&] { filtered(deep, guide, {.qp = 30}); }, Refuses("qp is for coded depth", "bits"));
  EXPECT_THAT([&] { filtered(deep, guide, {.bits = 10}); }, Refuses("10 bits", "1024"));
  EXPECT_THAT([&] { summary_of<std::uint16_t>({deep, guide, std::nullopt, 17}); }, Refuses("17"));
  EXPECT_THAT(
      [&] {
        filtered(draw<float>(8, 8, [](int, int) { return std::nan(""); }), guide, {.bits = 8});
      },
      Refuses("nan"));
  EXPECT_THAT([&] { filtered(converted<uint8_t>(deep, 0.1), guide, {.bits = 10}); },
              Refuses("8-bit"));
}

TEST(DepthInput, BadOptionsAreRefused) {
  EXPECT_THAT([] { DepthFilter({.qp = 64}); }, Refuses("qp", "0 to 63"));
  EXPECT_THAT([] { DepthFilter({.strength = -1}); }, Refuses("strength"));
  EXPECT_THAT([] { DepthFilter({.radius = 3}); }, Refuses("paper preset"));
  EXPECT_THAT([] { DepthFilter({.preset = Preset::kPaper, .radius = 16}); }, Refuses("1 to 15"));
  EXPECT_THAT([] { DepthFilter({.preset = Preset::kPaper, .quality = DepthQuality::kHigh}); },
              Refuses("quality"));
  EXPECT_THAT([] { DepthFilter({}, {.device = "cuda:99"}); }, Refuses("cuda"));
}

TEST(DepthInput, CanBeCancelled) {
  const Picture picture = random_picture(8, 8, 1, 255, 1);
  const std::atomic<bool> cancel = true;
  EXPECT_THROW(filtered(picture, picture, {.qp = 40}, {.cancel = &cancel}), Cancelled);
}

}  // namespace
}  // namespace smalti
