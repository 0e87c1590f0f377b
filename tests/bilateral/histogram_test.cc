// The histogram filter against the equations.
#include "bilateral/support.h"

namespace smalti {
namespace {

using Byte = std::uint8_t;

BilateralOptions histogram(int radius, double sigma_range = 25) {
  return {.method = BilateralMethod::kHistogram,
          .radius = radius,
          .sigma_range = sigma_range,
          .spatial = Falloff::kFlat};
}

template <class T>
Image<T> channel_of(const Image<T>& image, int channel) {
  return make_image<T>(image.width(), image.height(), 1,
                       [&](int x, int y, int) { return image(x, y, channel); });
}

TEST(Histogram, WithEveryBinIsTheDirectFilterWithABox) {
  struct Case {
    int width, height, radius;
  };
  for (const Case size : {Case{1, 1, 4},
                          {2, 2, 1},
                          {1, 9, 3},
                          {9, 1, 3},
                          {33, 7, 0},
                          {37, 40, 4},
                          {2100, 2, 2},
                          {4, 3, 90},
                          {3, 3, 91}}) {
    const auto image = patches<Byte>(size.width, size.height, 1);
    for (const double sigma : {0.1, 4.0, 25.0, 1e6}) {
      SCOPED_TRACE(testing::Message() << size.width << " x " << size.height << ", " << sigma);
      expect_equation(image, image, histogram(size.radius, sigma));
    }
  }
}

TEST(Histogram, HoldsForALonePixelOfAnyContrast) {
  for (int level = 90; level < 150; level += 10) {
    // Of the window's 129 x 129 pixels, 3 x 3 are this one or its reflections.
    const auto image = make_image<Byte>(
        65, 65, 1, [&](int x, int y, int) { return x == 32 && y == 32 ? level : 0; });
    const double others = (129 * 129 / 9.0 - 1) * std::exp(-0.5 * level * level / (25 * 25));
    on_every_target(
        [&] { EXPECT_NEAR(filtered(image, histogram(64))(32, 32), level / (1 + others), 1); });
  }
}

TEST(Histogram, WidensItsSumsForLargeWindows) {
  const auto guide = make_image<Byte>(2, 2, 1, [](int, int, int) { return 9; });
  const auto image =
      make_image<std::uint16_t>(2, 2, 1, [](int x, int y, int) { return x + y > 0 ? 65535 : 0; });
  for (const int radius : {90, 91, 200, 2000}) {
    const double side = 2 * radius + 1;
    const double own = radius / 2 * 2 + 1;  // NOLINT(bugprone-integer-division)
    on_every_target([&] {
      EXPECT_NEAR(filtered(image, guide, histogram(radius))(0, 0),
                  65535 * (1 - own * own / (side * side)), 1);
    });
  }
}

TEST(Histogram, ThePaperPresetTakesEachPixelForItsBinsCentre) {
  const auto image = patches<Byte>(9, 5, 1);
  for (const int bins : {16, 64}) {
    const int width = 256 / bins;
    for (const int radius : {3, 95}) {
      reference::Samples expected = image;
      for (int p = 0; p < 45; ++p) {
        double sum = 0;
        double total = 0;
        const auto fold = [](int i, int last) {
          return last - std::abs(std::abs(i) % (2 * last) - last);
        };
        for (int dy = -radius; dy <= radius; ++dy) {
          for (int dx = -radius; dx <= radius; ++dx) {
            const int bin = image(fold(p % 9 + dx, 8), fold(p / 9 + dy, 4)) / width;
            const double centre = bin * width + (width - 1) / 2.0;
            const double weight = std::exp(-0.5 * std::pow((centre - image.samples()[p]) / 25, 2));
            sum += weight * centre;
            total += weight;
          }
        }
        expected.values[p] = sum / total;
      }
      BilateralOptions options = histogram(radius);
      options.preset = Preset::kPaper;
      if (bins != 16) options.bins = bins;
      expect_result(image, image, options, expected);
    }
  }
}

TEST(Histogram, WithFewBinsStaysCloseAndLeavesFlatPartsAlone) {
  const auto image = patches<Byte>(30, 20, 1);
  const auto flat = make_image<Byte>(9, 9, 1, [](int, int, int) { return 33; });
  for (const int bins : {16, 32, 50, 128}) {
    BilateralOptions options = histogram(3);
    options.bins = bins;
    expect_equation(image, image, options, 0.5 + 128.0 / bins);
    expect_result(flat, flat, options, flat, 0);
  }
}

TEST(Histogram, FiltersEachColourByItselfOrAllByLuma) {
  const auto image = patches<Byte>(30, 11, 3);
  const auto result = filtered(image, histogram(3));
  for (int c = 0; c < 3; ++c) {
    EXPECT_EQ(difference(channel_of(result, c), filtered(channel_of(image, c), histogram(3))), 0);
  }
  BilateralOptions options = histogram(3);
  options.weights = WeightSpace::kLuma;
  expect_equation(image, image, options);
}

TEST(Histogram, FollowsAGuideWithAnyTypeOfSample) {
  const auto guide = patches<Byte>(30, 11, 1, 2);
  for (const int radius : {2, 12}) {
    expect_equation(patches<Byte>(30, 11, 3), guide, histogram(radius));
    expect_equation(patches<std::uint16_t>(30, 11, 1), guide, histogram(radius));
    expect_equation(patches<float>(30, 11, 1), guide, histogram(radius));
  }
}

TEST(Histogram, SpreadsItsBinsOverDeeperSamples) {
  const auto deep = patches<std::uint16_t>(30, 11, 1);
  expect_equation(deep, deep, histogram(3, 6000), 0.5 * 256);
  const auto narrow = make_image<std::uint16_t>(
      30, 11, 1, [&](int x, int y, int) { return 3000 + deep(x, y) / 300; });
  expect_equation(narrow, narrow, histogram(3, 20));
  const auto real = patches<float>(30, 11, 1);
  expect_equation(real, real, histogram(3, 0.1), 0.5 / 256);
}

TEST(Histogram, HugeFloatsCostTheOthersNoPrecision) {
  const auto guide = patches<Byte>(30, 11, 1, 2);
  const auto noise = patches<float>(30, 11, 3);
  for (const int marked_columns : {1, 20}) {
    for (const float mark : {1e9F, std::numeric_limits<float>::lowest()}) {
      auto image = make_image<float>(30, 11, 3, [&](int x, int y, int c) {
        return x < marked_columns ? mark : 100 + 50 * noise(x, y, c);
      });
      image(29, 0, 1) = 3e5F;
      const BilateralOptions options = histogram(3, 100);
      const auto expected = reference::bilateral(image, guide, bilateral_defaults(options, guide));
      on_every_target([&] {
        const auto result = filtered(image, guide, options);
        for (std::size_t i = 0; i < expected.values.size(); ++i) {
          ASSERT_NEAR(result.samples()[i], expected.values[i], 1e-4 * std::abs(expected.values[i]));
        }
      });
    }
  }
}

TEST(Histogram, HonoursAlphaAndWhatIsNotFinite) {
  auto picture = patches<Byte>(30, 11, 2);
  auto real = patches<float>(30, 11, 2);
  for (int x = 0; x < 30; ++x) {
    picture(x, 4, 1) = picture(x, 5, 1) = x % 3 * 100;
    real(x, 4, 1) = x % 2 * 0.2F;
  }
  real(3, 3) = NAN;
  real(9, 9) = -INFINITY;
  expect_equation(picture, picture, histogram(3));
  expect_equation(real, channel_of(picture, 0), histogram(3));
  expect_equation(channel_of(picture, 0), real, histogram(3, 0.1), 2);
}

}  // namespace
}  // namespace smalti
