// The mask, the crop and the cut-out.
#include <gtest/gtest.h>

#include "methods/saliency/outputs/box.h"
#include "saliency/pictures.h"
#include "support/expect.h"

namespace smalti::salient {
namespace {

template <class Level>
SaliencyResult result_of(int width, int height, const Level& level) {
  SaliencyResult result{draw(width, height, 1, [&](int x, int y, int) { return level(x, y); })};
  result.box = object_box(result.map);
  return result;
}

SaliencyResult block(int width, int height, Rectangle box) {
  return result_of(width, height, [&](int x, int y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height ? 128 : 127;
  });
}

TEST(Mask, AndBoxAreWhereTheMapIsAHalfOrMore) {
  const SaliencyResult result = block(4, 3, {1, 1, 3, 1});
  EXPECT_EQ(result.box, (Rectangle{1, 1, 3, 1}));
  EXPECT_THAT(samples(object_mask(result)),
              testing::ElementsAre(0, 0, 0, 0, 0, 255, 255, 255, 0, 0, 0, 0));
}

TEST(Crop, IsCentredOnTheObjectAsFarAsThePictureAllows) {
  EXPECT_EQ(best_crop(block(400, 200, {130, 20, 40, 40}), 1), (Rectangle{50, 0, 200, 200}));
  EXPECT_EQ(best_crop(block(400, 200, {370, 20, 30, 40}), 0.5), (Rectangle{300, 0, 100, 200}));
  EXPECT_EQ(best_crop(block(160, 400, {0, 300, 30, 20}), 16.0 / 9), (Rectangle{0, 265, 160, 90}));
  EXPECT_EQ(best_crop(block(40, 20, {3, 4, 1, 1}), 1e9), (Rectangle{0, 4, 40, 1}));
  EXPECT_THAT([] { best_crop(block(4, 4, {1, 1, 1, 1}), 0); }, Refuses("aspect"));
}

TEST(Crop, HoldsTheLargerOfTwoObjectsWhole) {
  const Disc large{320, 50, 40};
  const auto crop =
      best_crop(result_of(400, 100,
                          [&](int x, int y) {
                            return 255 * (large.holds(x, y) || Disc{40, 50, 20}.holds(x, y));
                          }),
                1)
          .value_or(Rectangle{});
  EXPECT_LE(crop.x, 280);
  EXPECT_GE(crop.x + crop.width, 361);
}

TEST(CutOut, RecoversAlphaAndLeavesNoFringe) {
  constexpr Rgb8 kObject{220, 40, 40};
  constexpr Rgb8 kGround{20, 200, 60};
  const auto alpha = [](int x, int y) {
    return std::clamp((60 - std::hypot(x - 100.3, y - 80.1)) / 2 + 0.5, 0.0, 1.0);
  };
  const Picture picture = draw(201, 163, 3, [&](int x, int y, int c) {
    return std::lrint(std::lerp(kGround[c], kObject[c], alpha(x, y)));
  });
  // The map's edge is hard, and a pixel too far out.
  const Picture out = cut_out(picture, result_of(201, 163, [](int x, int y) {
                                return 255 * Disc{100.3, 80.1, 61}.holds(x, y);
                              }));
  for (int y = 0; y < 163; ++y) {
    for (int x = 0; x < 201; ++x) {
      ASSERT_NEAR(out(x, y, 3), 255 * alpha(x, y), alpha(x, y) == 0 || alpha(x, y) == 1 ? 0 : 30);
      for (int c = 0; c < 3; ++c) {
        ASSERT_NEAR(out(x, y, c), out(x, y, 3) > 0 ? kObject[c] : 0, 18) << x << " " << y;
      }
    }
  }
}

TEST(CutOut, ShowsNothingThatThePictureHid) {
  const Picture picture = draw(40, 30, 2, [](int x, int, int c) {
    return c == 0 ? 99 : x < 20 ? 0 : 200;
  });
  const Picture out = cut_out(picture, block(40, 30, {0, 0, 40, 30}));
  EXPECT_THAT(std::span(&out(5, 5), 4), testing::ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(std::span(&out(25, 5), 4), testing::ElementsAre(99, 99, 99, 200));
  EXPECT_THAT([&] { cut_out(picture, block(4, 3, {})); }, Refuses("40 x 30", "4 x 3"));
}

}  // namespace
}  // namespace smalti::salient
