#include <gtest/gtest.h>

#include "saliency/pictures.h"

namespace smalti::salient {
namespace {

TEST(Video, FlickersLessThanFramesTakenAlone) {
  VideoSaliency video;
  std::array<double, 2> flicker{};
  std::array<Image<std::uint8_t>, 2> last;
  for (int i = 0; i < 10; ++i) {
    // A faint object, which the grain of each frame leaves in doubt.
    const Picture frame = scene(200, 150, {100, 75, 35}, i, {82, 128, 84});
    std::array<Image<std::uint8_t>, 2> maps{video.next({frame}).map, saliency({frame}).map};
    for (int j = 0; j < 2 && i > 0; ++j) flicker[j] += mean_difference(maps[j], last[j]);
    last = std::move(maps);
  }
  EXPECT_LT(flicker[0], flicker[1] / 2);
}

TEST(Video, FollowsAMovingObjectWithNoTrail) {
  VideoSaliency video;
  for (int i = 0; i < 12; ++i) {
    const Disc disc{50.0 + 9 * i, 75, 28};
    const SaliencyResult result = video.next({scene(200, 150, disc, i)});
    EXPECT_EQ(result.cut, i == 0);
    EXPECT_GT(overlap(result.map, disc), 0.97) << i;
  }
}

TEST(Video, KnowsACutInDimLight) {
  const auto dim = [](const Picture& picture) {
    return draw(200, 150, 3, [&](int x, int y, int c) { return picture(x, y, c) / 6; });
  };
  VideoSaliency video;
  video.next({dim(scene(200, 150, {70, 75, 30}))});
  EXPECT_FALSE(video.next({dim(scene(200, 150, {75, 75, 30}, 2))}).cut);
  EXPECT_TRUE(
      video.next({dim(scene(200, 150, {120, 60, 30}, 2, {240, 230, 40}, {40, 70, 120}))}).cut);
}

TEST(Video, StartsAfreshAtACutOrANewSize) {
  VideoSaliency video;
  video.next({scene(200, 150, {70, 75, 30})});
  for (const int width : {200, 190}) {
    const Picture other = scene(width, 150, {120, 60, 30}, 2, {240, 230, 40}, {40, 50, 120});
    const SaliencyResult result = video.next({other});
    EXPECT_TRUE(result.cut);
    EXPECT_EQ(samples(result.map), samples(saliency({other}).map));
  }
}

}  // namespace
}  // namespace smalti::salient
