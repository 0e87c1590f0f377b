// From a picture to its map.
#include <gtest/gtest.h>

#include "saliency/pictures.h"
#include "support/expect.h"
#include "support/targets.h"

namespace smalti::salient {
namespace {

constexpr Disc kDisc{170, 115, 55};

class BothPresets : public testing::TestWithParam<Preset> {
 protected:
  SaliencyResult run(PictureView picture, const Context& context = {}) const {
    return saliency({picture}, {.preset = GetParam()}, context);
  }
};

INSTANTIATE_TEST_SUITE_P(Saliency, BothPresets, testing::Values(Preset::kDefault, Preset::kPaper),
                         [](const auto& test) {
                           return test.param == Preset::kPaper ? "paper" : "best";
                         });

TEST_P(BothPresets, FindsTheObjectOnEveryTarget) {
  const Picture picture = scene(321, 243, kDisc);
  on_every_target([&] {
    const SaliencyResult result = run(picture);
    EXPECT_GT(overlap(result.map, kDisc), 0.98);
    EXPECT_GT(result.confidence, 0.9);
  });
}

TEST_P(BothPresets, FindsItWithEveryModel) {
  const Picture picture = scene(321, 243, kDisc);
  for (const SaliencyModel model : {SaliencyModel::kNltv, SaliencyModel::kNll0}) {
    EXPECT_GT(overlap(saliency({picture}, {.preset = GetParam(), .model = model}).map, kDisc), 0.9);
  }
}

TEST_P(BothPresets, FollowsTheEdgesOfALargePictureOnAnyThreads) {
  const Disc disc{700, 480, 260};
  const Picture picture = scene(1301, 977, disc);
  const SaliencyResult result = run(picture);
  EXPECT_GT(overlap(result.map, disc), 0.998);
  EXPECT_EQ(result.box, (Rectangle{440, 220, 521, 521}));
  EXPECT_EQ(samples(run(picture, {.threads = 1}).map), samples(result.map));
}

TEST_P(BothPresets, GivesAValidMapAtTinyAndThinSizes) {
  for (const auto [width, height] :
       {std::array{1, 1}, {2, 1}, {2, 2}, {5, 5}, {1, 4000}, {4000, 1}, {3, 100'000}}) {
    for (int channels = 1; channels <= 4; channels += 1 + height / 5000) {
      const SaliencyResult result = run(noise(width, height, channels));
      ASSERT_EQ(result.map.width(), width);
      ASSERT_EQ(result.map.height(), height);
      ASSERT_THAT(result.confidence, testing::AllOf(testing::Ge(0), testing::Le(1)));
    }
  }
  const auto middle = [](int, int y) { return y >= 1600 && y < 2400; };
  const Picture strip =
      draw(1, 4000, 1, [&](int x, int y, int) { return middle(x, y) ? 230 : 20; });
  EXPECT_GT(overlap(run(strip).map, middle), 0.95);
}

TEST_P(BothPresets, FindsNothingInOneFlatColour) {
  for (const int level : {0, 97, 255}) {
    const SaliencyResult result =
        run(draw(413, 290, 3, [&](int, int, int c) { return level - c * 9; }));
    EXPECT_EQ(std::ranges::max(result.map.samples()), 0);
    EXPECT_EQ(result.confidence, 0);
    EXPECT_FALSE(result.box);
    EXPECT_FALSE(best_crop(result, 1));
  }
}

TEST_P(BothPresets, TakesGreyOpaqueAlphaAndStridesAsThePlainPicture) {
  const Picture colour = scene(321, 243, kDisc);
  const auto grey = [&](int channels) {
    return draw(321, 243, channels, [&](int x, int y, int c) {
      return channels % 2 == 0 && c == channels - 1 ? 255 : colour(x, y);
    });
  };
  const auto expected = samples(run(grey(3)).map);
  for (const int channels : {1, 2, 4}) EXPECT_EQ(samples(run(grey(channels)).map), expected);
  const Picture wide = draw(
      350, 243, 3, [&](int x, int y, int) { return x < 321 ? colour(x, 242 - y) : x * y % 256; });
  EXPECT_EQ(samples(run({wide.row(242), 321, 243, 3, -3 * 350}).map), expected);
}

TEST_P(BothPresets, IgnoresColoursHiddenUnderAlpha) {
  const auto over = [](const Picture& hidden, int level) {
    return draw(321, 243, 4, [&](int x, int y, int c) -> int {
      return kDisc.holds(x, y) ? (c == 3 ? 255 : level) : (c == 3 ? 0 : hidden(x, y, c));
    });
  };
  for (const int level : {0, 255}) {
    const SaliencyResult result = run(over(noise(321, 243), level));
    EXPECT_GT(overlap(result.map, kDisc), 0.98);
    EXPECT_EQ(samples(run(over(scene(321, 243, {50, 50, 40}), level)).map), samples(result.map));
  }
}

TEST_P(BothPresets, TakesAPriorOfAnySizeOverItsOwnOpinion) {
  const Disc other{60, 70, 35};
  const Picture first = scene(321, 243, kDisc);
  const Picture second = scene(321, 243, other, 1, {40, 60, 200});
  const Picture both = draw(321, 243, 3, [&](int x, int y, int c) {
    return (other.holds(x, y) ? second : first)(x, y, c);
  });
  const Picture prior = draw(40, 40, 1, [&](int x, int y, int) {
    return other.holds((x + 0.5) * 321 / 40, (y + 0.5) * 243 / 40) ? 240 : 10;
  });
  EXPECT_GT(overlap(saliency({both, prior}, {.preset = GetParam()}).map, other), 0.95);
  const Picture nothing = draw(9, 9, 1, [](int, int, int) { return 0; });
  EXPECT_FALSE(saliency({both, nothing}, {.preset = GetParam()}).box);
}

TEST(Saliency, InventsNoObjectInGrainOrAGradient) {
  std::mt19937 random(1);
  EXPECT_FALSE(
      saliency({draw(400, 300, 3, [&](int, int, int) { return 120 + random() % 9; })}).box);
  EXPECT_FALSE(
      saliency({draw(400, 300, 3, [](int, int y, int c) { return 90 + 30 * c + y / 4; })}).box);
  EXPECT_LT(saliency({scene(400, 300, {0, 0, 0})}).confidence, 0.5);
}

TEST(Saliency, BoxesAllOfAProductOnWhite) {
  // A pale body, a dark lid, and a thin aerial that reaches far from the centre.
  const Rectangle parts[] = {{500, 300, 260, 380}, {540, 250, 180, 50}, {620, 40, 8, 210}};
  const auto part_at = [&](int x, int y) {
    return std::ranges::find_if(parts,
                                [&](const Rectangle& r) {
                                  return x >= r.x && x < r.x + r.width && y >= r.y &&
                                         y < r.y + r.height;
                                }) -
           parts;
  };
  const Picture picture = draw(1000, 750, 3, [&](int x, int y, int c) {
    return std::array<Rgb8, 4>{
        {{215, 205, 180}, {20, 20, 90}, {90, 90, 90}, {255, 255, 255}}}[part_at(x, y)][c];
  });
  const SaliencyResult result = saliency({picture});
  EXPECT_EQ(result.box, (Rectangle{500, 40, 260, 640}));
  EXPECT_GT(overlap(result.map, [&](int x, int y) { return part_at(x, y) < 3; }), 0.99);
}

TEST(Saliency, BoxesAProductThatIsTinyOrNearlyFillsThePicture) {
  for (const Rectangle box : {Rectangle{700, 80, 14, 12}, Rectangle{396, 296, 8, 8},
                              Rectangle{411, 283, 6, 9}, Rectangle{40, 30, 720, 540}}) {
    const Picture picture = draw(800, 600, 3, [&](int x, int y, int c) {
      const bool inside =
          x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
      return inside ? 60 * c : 255;
    });
    EXPECT_EQ(saliency({picture}).box, box);
  }
}

TEST(Saliency, TakesABookOnWhiteOrOnNothingWholeAndNotForAFramedPhoto) {
  const Picture cover = scene(600, 600, {300, 280, 60});
  for (const Rectangle box : {Rectangle{120, 30, 360, 540}, Rectangle{45, 45, 510, 510}}) {
    for (const int channels : {3, 4}) {
      const Picture picture = draw(600, 600, channels, [&](int x, int y, int c) -> int {
        const bool inside =
            x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
        if (c == 3) return inside ? 255 : 0;
        return inside ? cover(x, y, c) : 255;
      });
      EXPECT_EQ(saliency({picture}).box, box);
    }
  }
}

TEST(Saliency, KeepsTheShouldersOfAPortraitOnWhite) {
  const Disc head{300, 250, 90};
  const auto body = [](int x, int y) { return y >= 330 && x >= 90 && x < 510; };
  const Picture picture = draw(600, 600, 3, [&](int x, int y, int c) {
    return head.holds(x, y) ? 210 - 40 * c : body(x, y) ? 30 + 15 * c : 255;
  });
  EXPECT_GT(overlap(saliency({picture}).map,
                    [&](int x, int y) { return head.holds(x, y) || body(x, y); }),
            0.99);
}

TEST(Saliency, DoesNotTakeASpotOfLightForTheObject) {
  const auto lit = [](Disc disc) {
    return draw(600, 400, 3, [&](int x, int y, int c) {
      const double light = 70 + 110 * std::exp(-std::pow(std::hypot(x - 300, y - 200), 2) / 12800);
      return disc.holds(x, y) ? (c == 0 ? 200 : 30) : static_cast<int>(light);
    });
  };
  EXPECT_LT(saliency({lit({-9, -9, 0})}).confidence, 0.2);
  EXPECT_GT(overlap(saliency({lit({300, 200, 60})}).map, Disc{300, 200, 60}), 0.95);
}

TEST(Saliency, KeepsASmallObjectOfAPriorThatColourDoesNotShow) {
  const Disc disc{100, 80, 25};
  const Picture prior =
      draw(321, 243, 1, [&](int x, int y, int) { return 255 * disc.holds(x, y); });
  EXPECT_GT(overlap(saliency({scene(321, 243, {0, 0, 0}), prior}).map, disc), 0.7);
}

TEST(Saliency, LooksInsideAFrame) {
  const Picture inner = scene(321, 243, kDisc);
  const Picture framed = draw(321, 243, 3, [&](int x, int y, int c) {
    return std::min({x, y, 320 - x, 242 - y}) < 7 ? 250 : inner(x, y, c);
  });
  EXPECT_GT(overlap(saliency({framed}).map, kDisc), 0.98);
}

TEST(Saliency, ShowsItsSteps) {
  const SaliencyResult result = saliency({scene(321, 243, kDisc), {}, true},
                                         {.superpixels = 150, .neighbours = 7, .iterations = 12});
  ASSERT_TRUE(result.details);
  const SaliencyDetails& details = result.details.value();
  EXPECT_NEAR(result.superpixels, 150, 20);
  EXPECT_EQ(std::ranges::max(details.labels.samples()), result.superpixels - 1);
  EXPECT_THAT(details.neighbours, testing::Each(testing::SizeIs(7)));
  EXPECT_EQ(std::ssize(details.control), result.superpixels);
  EXPECT_EQ(
      details.solution[details.labels(details.labels.width() / 2, details.labels.height() / 2)], 1);
  EXPECT_EQ(details.energy.size(), 13);
}

TEST(Saliency, RefusesBadInput) {
  const Picture picture = noise(8, 8);
  EXPECT_THAT([&] { saliency({}); }, Refuses("the picture has no pixels"));
  EXPECT_THAT(
      [&] {
        saliency({{picture.row(0), 30'000, 30'000, 3}});
      },
      Refuses("30000 x 30000", "500 megapixels"));
  EXPECT_THAT([&] { saliency({{picture.row(0), 2'000'000, 1, 3}}); }, Refuses("2000000 x 1"));
  EXPECT_THAT([&] { saliency({picture, picture}); }, Refuses("the prior has 3 channels"));
  EXPECT_THAT([&] { saliency({picture}, {.lambda = NAN}); }, Refuses("lambda"));
  EXPECT_THAT([&] { saliency({picture}, {}, {.device = "tpu"}); }, Refuses("device", "tpu"));
  const std::atomic<bool> cancel = true;
  EXPECT_THROW(saliency({picture}, {}, {.cancel = &cancel}), Cancelled);
}

}  // namespace
}  // namespace smalti::salient
