// The direct filter against its equation, on every device.
#include "bilateral/support.h"
#include "smalti/error.h"
#include "support/devices.h"

namespace smalti {
namespace {

using Byte = std::uint8_t;

class Direct : public DeviceTest {
 protected:
  template <class T, class G>
  void expect_equation(const Image<T>& image, const Image<G>& guide,
                       const BilateralOptions& options, double tolerance = kTolerance<T>) {
    smalti::expect_equation(image, guide, options, tolerance, context);
  }
};
SMALTI_TEST_ON(Direct, "cpu", "cuda", "opencl");

void for_each_type(const auto& body) {
  const auto traced = [&](auto zero) {
    SCOPED_TRACE(testing::Message() << "samples of " << sizeof zero << " bytes");
    body(zero);
  };
  traced(Byte{});
  traced(std::uint16_t{});
  traced(float{});
}

TEST_P(Direct, TakesAnySizeAndChannels) {
  for_each_type([&]<class T>(T) {
    struct Case {
      int width, height, radius;
    };
    // The last two have several tiles.
    for (const Case size : {Case{1, 1, 4},
                            {2, 2, 1},
                            {1, 9, 3},
                            {9, 1, 3},
                            {5, 4, 17},
                            {3, 2, 70},
                            {33, 7, 0},
                            {67, 11, 4},
                            {1031, 3, 2},
                            {5, 151, 3}}) {
      for (int channels = 1; channels <= 4; ++channels) {
        SCOPED_TRACE(testing::Message() << size.width << " x " << size.height << " x " << channels);
        const auto image = patches<T>(size.width, size.height, channels);
        expect_equation(image, image, {.radius = size.radius});
      }
    }
  });
}

TEST_P(Direct, HoldsAtExtremeSigmas) {
  for_each_type([&]<class T>(T) {
    for (const int channels : {1, 3}) {
      const auto image = patches<T>(21, 10, channels);
      for (const double space : {1e-30, 0.3, 2.0, 1e30}) {
        for (const double range : {1e-20, 0.002, 0.03, 0.1, 0.19, 0.3, 2.0, 1e20}) {
          SCOPED_TRACE(testing::Message() << channels << " channels, " << space << ", " << range);
          expect_equation(image, image,
                          {.radius = 3, .sigma_space = space, .sigma_range = range * kWhite<T>});
        }
      }
    }
  });
}

TEST_P(Direct, FollowsAGuideOfAnyKind) {
  for_each_type([&]<class T>(T) {
    for (const int channels : {1, 3}) {
      const auto image = patches<T>(35, 9, channels);
      for (int guides = 1; guides <= 4; ++guides) {
        SCOPED_TRACE(testing::Message() << channels << " channels, guided by " << guides);
        for (const double sigma : {8.0, 40.0}) {
          expect_equation(image, patches<Byte>(35, 9, guides, 2),
                          {.radius = 3, .sigma_range = sigma});
        }
        expect_equation(image, patches<std::uint16_t>(35, 9, guides, 3), {.radius = 2});
        expect_equation(image, patches<float>(35, 9, guides, 4), {.radius = 2});
      }
    }
  });
}

TEST_P(Direct, ComparesColoursInEverySpace) {
  for_each_type([&]<class T>(T) {
    for (const WeightSpace space : {WeightSpace::kYuv, WeightSpace::kLab, WeightSpace::kLuma}) {
      for (const int channels : {1, 3}) {
        const auto image = patches<T>(27, 12, channels);
        expect_equation(image, image, {.radius = 3, .weights = space});
        expect_equation(image, patches<Byte>(27, 12, 3, 2), {.radius = 2, .weights = space});
      }
    }
  });
}

TEST_P(Direct, TakesEveryNamedFunctionAndTheDisc) {
  for_each_type([&]<class T>(T) {
    for (const Falloff shape :
         {Falloff::kExponential, Falloff::kLorentzian, Falloff::kBox, Falloff::kFlat}) {
      for (const int channels : {1, 3}) {
        const auto image = patches<T>(27, 12, channels);
        expect_equation(image, image, {.radius = 3, .range = shape});
        expect_equation(image, image,
                        {.radius = 5, .window = BilateralWindow::kDisc, .spatial = shape});
      }
    }
  });
}

TEST_P(Direct, TakesTheCallersFunctions) {
  for_each_type([&]<class T>(T) {
    const auto lopsided = [](int dx, int dy) { return dx > 1 ? 0.0 : 9.0 + dx + 2 * dy; };
    const auto slanted = [](int dx, int dy) { return 1.0 / (1 + std::abs(dx - dy)); };
    const auto hollow = [](int dx, int dy) { return dx == 0 && dy == 0 ? 0.0 : 1.0; };
    const auto tent = [](double distance) { return 7 / std::pow(1 + 9 * distance / kWhite<T>, 4); };
    const auto gapped = [](int dx, int dy) { return std::abs(dx + dy) % 3 == 1 ? 0.0 : 1.0; };
    for (const int channels : {1, 3}) {
      const auto image = patches<T>(27, 12, channels);
      expect_equation(image, image, {.radius = 3, .spatial_function = gapped});
      expect_equation(image, image, {.radius = 3, .spatial_function = lopsided});
      expect_equation(image, image, {.radius = 3, .spatial_function = slanted});
      expect_equation(image, image,
                      {.radius = 2, .range = Falloff::kLorentzian, .spatial_function = hollow});
      expect_equation(image, image, {.radius = 3, .range_function = tent});
      expect_equation(image, image,
                      {.radius = 3, .weights = WeightSpace::kLab, .range_function = tent});
    }
  });
}

TEST_P(Direct, WeighsPixelsByTheirAlpha) {
  for_each_type([&]<class T>(T) {
    for (const int channels : {2, 4}) {
      auto image = patches<T>(70, 9, channels);
      for (int y = 0; y < 9; ++y) {
        for (int x = 20; x < 70; ++x) {
          image(x, y, channels - 1) = static_cast<T>(x / 3 % 3 * kWhite<T> / 2);
        }
      }
      expect_equation(image, image, {.radius = 3});
      expect_equation(image, patches<Byte>(70, 9, 1), {.radius = 3});
    }
  });
}

TEST_P(Direct, LeavesAConstantImageAsItIs) {
  for_each_type([&]<class T>(T) {
    for (const double share : {0.0, 0.337, 1.0}) {
      const auto image = make_image<T>(19, 6, 3, [&](int, int, int) { return share * kWhite<T>; });
      expect_result(image, image, {}, image, 0, context);
      expect_result(image, patches<Byte>(19, 6, 1), {}, image, 0, context);
    }
  });
}

// Hundreds of equal taps, each rounded the same way, add up against one pixel's own weight.
TEST_P(Direct, BytesHoldForALonePixelOfAnyContrast) {
  constexpr int kRadius = 15;
  for (const int channels : {1, 3}) {
    for (const double sigma : {12.0, 25.0, 27.0, 45.0}) {
      for (int sixths = 24; sixths < 32; ++sixths) {
        const auto level = static_cast<int>(sixths * sigma / 6);
        const auto image = make_image<Byte>(16, 16, channels, [&](int x, int y, int c) {
          return x == 0 && y == 0 && c == 0 ? 255 - level : 255;
        });
        const double others = (31 * 31 - 1) * std::exp(-0.5 * level * level / (sigma * sigma));
        const BilateralOptions options{
            .radius = kRadius, .sigma_range = sigma, .spatial = Falloff::kFlat};
        on_each_kernel(context, [&] {
          EXPECT_NEAR(filtered(image, options, context)(0, 0), 255 - level / (1 + others), 1)
              << "sigma " << sigma << ", contrast " << level;
        });
      }
    }
  }
}

TEST_P(Direct, BytesHoldForSeededOptions) {
  std::mt19937 random(7);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  for (int i = 0; i < 40; ++i) {
    const int width = 1 + below(80);
    const int height = 1 + below(8);
    const auto image = patches<Byte>(width, height, 1 + below(4), i);
    const auto guide = patches<Byte>(width, height, 1 + below(4), i + 1);
    const BilateralOptions options{.radius = 1 + below(12),
                                   .sigma_space = 0.5 + below(12),
                                   .sigma_range = std::exp2(below(16) / 2.0),
                                   .window = static_cast<BilateralWindow>(below(2))};
    SCOPED_TRACE(i);
    expect_equation(image, i % 2 == 0 ? image : guide, options);
  }
}

TEST_P(Direct, FloatsDoNotDriftInALargeWindow) {
  const auto image =
      make_image<std::uint16_t>(3, 2, 1, [](int x, int y, int) { return x == y ? 0 : 65535; });
  for (const double sigma : {3e4, 4.6e4, 7e4}) {
    expect_equation(image, image, {.radius = 100, .sigma_range = sigma, .spatial = Falloff::kFlat});
  }
}

// A kernel may have written the top of a tile before it meets what it cannot take.
TEST_P(Direct, FloatsTakeASurpriseLowInATile) {
  for (const float surprise : {NAN, 40.0F, 1e30F}) {
    for (const int radius : {2, 18}) {
      auto image = patches<float>(5, 50, 1);
      image(2, 44) = surprise;
      expect_equation(image, image, {.radius = radius, .sigma_range = 0.1});
    }
  }
}

TEST_P(Direct, FloatsGiveNoWeightToWhatIsNotFinite) {
  for (const int channels : {1, 3, 4}) {
    auto image = patches<float>(40, 160, channels);
    auto guide = patches<float>(40, 160, 3, 2);
    image(0, 0) = NAN;
    image(17, 79, channels - 1) = INFINITY;  // Where two tiles meet.
    image(18, 80) = -INFINITY;
    guide(39, 159, 1) = NAN;
    guide(9, 9, 2) = INFINITY;
    expect_equation(image, image, {.radius = 2});
    expect_equation(image, guide, {.radius = 2, .weights = WeightSpace::kLab});
  }
}

TEST_P(Direct, FloatsTakeAnyScaleAndOffset) {
  const auto unit = patches<float>(23, 9, 1);
  for (const double scale : {1e-25, 1e-6, 3e4, 1e25}) {
    const auto image =
        make_image<float>(23, 9, 1, [&](int x, int y, int) { return (unit(x, y) - 9) * scale; });
    expect_equation(image, image, {.sigma_range = 0.1 * scale}, 1e-5 * scale);
  }
}

TEST_P(Direct, FloatsKeepTheLargestValuesFromSpreading) {
  auto image = patches<float>(23, 9, 1);
  image(3, 3) = image(4, 3) = std::numeric_limits<float>::lowest();
  image(5, 3) = std::numeric_limits<float>::max();
  expect_equation(image, image, {});
  expect_equation(image, image, {.range_function = [](double d) { return std::exp(-30 * d); }});
}

TEST_P(Direct, TinyPicturesOfEachKind) {
  auto floats = patches<float>(35, 3, 1);
  floats(3, 1) = NAN;
  floats(8, 1) = std::numeric_limits<float>::lowest();
  floats(9, 1) = std::numeric_limits<float>::max();
  expect_equation(floats, floats,
                  {.radius = 1, .range_function = [](double d) { return std::exp(-9 * d); }});
  expect_equation(patches<std::uint16_t>(5, 6, 4), patches<Byte>(5, 6, 3),
                  {.radius = 2, .weights = WeightSpace::kLab});
}

using DirectOnGpu = DeviceTest;
SMALTI_TEST_ON(DirectOnGpu, "cuda", "opencl");

TEST_P(DirectOnGpu, TinyBandsChangeNothing) {
  const auto image = patches<Byte>(9, 23, 3);
  const auto whole = filtered(image, {.radius = 2}, context);
  int bands = -1;
  context.progress = [&](std::string_view, double) { ++bands; };
  context.device_memory = 0.004;
  EXPECT_EQ(difference(filtered(image, {.radius = 2}, context), whole), 0);
  EXPECT_GT(bands, 2);
  context.device_memory = 0.001;
  EXPECT_THAT([&] { filtered(image, {.radius = 2}, context); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("even in the smallest")));
}

TEST_P(DirectOnGpu, FiltersRowsThatRunUpwardsInPlace) {
  auto whole = patches<Byte>(50, 20, 3);
  const ImageView<Byte> part{&whole(5, 14), 37, 12, 3, -150};
  const auto expected = filtered(make_image<Byte>(37, 12, 3, part), {}, context);
  const BilateralSummary summary = bilateral(part, part, {}, context);
  EXPECT_EQ(difference(make_image<Byte>(37, 12, 3, part), expected), 0);
  EXPECT_THAT(summary.device, testing::StartsWith(context.device + ":0 ("));
  EXPECT_GT(summary.kernel_seconds, 0);
}

}  // namespace
}  // namespace smalti
