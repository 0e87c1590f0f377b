// The kernels against their equations, on every instruction set.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "methods/nuclei/bhattacharyya.h"
#include "methods/nuclei/blobs.h"
#include "methods/nuclei/resampler.h"
#include "methods/nuclei/stain.h"
#include "section.h"
#include "support/targets.h"

namespace smalti::nuclei {
namespace {

Picture noise(int width, int height, int channels) {
  std::mt19937 random(width);
  Picture picture(width, height, channels);
  for (std::uint8_t& sample : picture.samples()) sample = random();
  return picture;
}

double on_white(PictureView picture, int x, int y, int channel) {
  x = std::clamp(x, 0, picture.width - 1);
  y = std::clamp(y, 0, picture.height - 1);
  const double alpha = picture.channels % 2 == 0 ? picture(x, y, picture.channels - 1) / 255.0 : 1;
  return alpha * picture(x, y, picture.channels > 2 ? channel : 0) + (1 - alpha) * 255;
}

double area_mean(PictureView picture, double x, double y, double width, double height,
                 int channel) {
  const auto share = [](int pixel, double centre, double size) {
    const double end = std::min(pixel + 1.0, centre + size / 2);
    return std::max(end - std::max<double>(pixel, centre - size / 2), 0.0) / size;
  };
  double sum = 0;
  for (int row = static_cast<int>(y - height) - 1; row < y + height; ++row) {
    for (int column = static_cast<int>(x - width) - 1; column < x + width; ++column) {
      sum +=
          share(column, x, width) * share(row, y, height) * on_white(picture, column, row, channel);
    }
  }
  return sum;
}

Picture resampled(const Frame& frame, const Level& level, PictureView picture,
                  const Rectangle& window, Surround surround = Surround::kWhite) {
  return resample(frame, level, window, surround, picture.crop(source_of(frame, level, window)));
}

struct Scale {
  PixelSize pixel;
  int downsample;
  int channels;
};

constexpr Scale kScales[] = {{{0.5}, 1, 3},  {{0.25}, 1, 3},      {{0.252}, 2, 4}, {{0.25}, 1, 2},
                             {{0.31}, 1, 1}, {{0.11, 0.9}, 1, 3}, {{0.2325}, 4, 3}};

TEST(Resampler, AveragesOverEachPixelsArea) {
  for (const auto& [pixel, downsample, channels] : kScales) {
    const Picture picture = noise(142, 14, channels);
    const Frame frame(142 * downsample, 14 * downsample, pixel);
    const Level level{142, 14, 1.0 * downsample};
    const double step_x = frame.scale_x / downsample;
    const double step_y = frame.scale_y / downsample;
    on_every_target([&] {
      const Picture out = resampled(frame, level, picture, {0, 0, frame.width, frame.height});
      for (int y = 0; y < frame.height; ++y) {
        for (int i = 0; i < 3 * frame.width; ++i) {
          const int x = i / 3;
          ASSERT_NEAR(out.row(y)[i],
                      area_mean(picture, (x + 0.5) * step_x, (y + 0.5) * step_y,
                                std::max(step_x, 1.0), std::max(step_y, 1.0), i % 3),
                      1.5)
              << step_x << " at " << x << ", " << y;
        }
      }
    });
  }
}

TEST(Resampler, APixelIsTheSameInEveryWindow) {
  std::mt19937 random(1);
  for (const auto& [pixel, downsample, channels] : kScales) {
    // An odd size, so that the whole takes the general path even where its parts do not.
    const Picture picture = noise(191, 45, channels);
    const Frame frame(191 * downsample, 45 * downsample, pixel);
    const Level level{191, 45, 1.0 * downsample};
    const Picture whole = resampled(frame, level, picture, {0, 0, frame.width, frame.height});
    for (int trial = 0; trial < 20; ++trial) {
      const Rectangle window{static_cast<int>(random() % frame.width) - 9,
                             static_cast<int>(random() % frame.height) - 9, 43, 12};
      const Picture white = resampled(frame, level, picture, window);
      const Picture repeated = resampled(frame, level, picture, window, Surround::kRepeatedEdge);
      for (int y = 0; y < window.height; ++y) {
        for (int i = 0; i < 3 * window.width; ++i) {
          const int column = std::clamp(window.x + i / 3, 0, frame.width - 1);
          const int row = std::clamp(window.y + y, 0, frame.height - 1);
          const bool inside = column == window.x + i / 3 && row == window.y + y;
          ASSERT_EQ(repeated.row(y)[i], whole(column, row, i % 3));
          ASSERT_EQ(white.row(y)[i], inside ? whole(column, row, i % 3) : 255);
        }
      }
    }
  }
}

TEST(Bhattacharyya, FollowsItsEquation) {
  const Picture grey = find_blobs(grid_of_cells(40, 40, 10, 2).scan({0.5}), 30).darkness;
  std::mt19937 random(1);
  Trials trials;
  constexpr int kCount = 203;
  for (int i = 0; i < kCount; ++i) {
    trials.centre[i] = static_cast<int>((20 + random() % 40) * 80 + 20 + random() % 40);
    // With few bits, so that single and double precision pick the same pixels.
    trials.major[i] = static_cast<float>(6 + random() % 8);
    trials.minor[i] = static_cast<float>(4 + random() % 3);
    trials.cos[i] = i % 2 == 0 ? 0.875F : -0.25F;
    trials.sin[i] = i % 2 == 0 ? 0.5F : 1.0F;
  }
  const auto moments = [&](int i, std::span<const Point> points, double gap) {
    std::vector<double> values;
    for (const Point& point : points) {
      const double along = (trials.major[i] + gap) * point.x;
      const double across = (trials.minor[i] + gap) * point.y;
      const int x = static_cast<int>(std::lrint(along * trials.cos[i] - across * trials.sin[i]));
      const int y = static_cast<int>(std::lrint(along * trials.sin[i] + across * trials.cos[i]));
      for (const int side : {-1, 1}) {
        values.push_back(grey(trials.centre[i] % 80 + side * x, trials.centre[i] / 80 + side * y));
      }
    }
    const auto count = static_cast<double>(values.size());
    double mean = 0;
    double variance = Sampling::kNoise;
    for (const double value : values) mean += value / count;
    for (const double value : values) variance += (value - mean) * (value - mean) / count;
    return std::pair(mean, variance);
  };
  const Sampling sampling;
  on_every_target([&] {
    measure_distances(grey, kCount, trials);
    for (int i = 0; i < kCount; ++i) {
      const auto [m1, v1] = moments(i, sampling.inside, 0);
      const auto [m2, v2] = moments(i, sampling.ring, Sampling::kRingGap);
      const double distance = (m1 - m2) * (m1 - m2) / (4 * (v1 + v2)) +
                              std::log((v1 + v2) / (2 * std::sqrt(v1 * v2))) / 2;
      EXPECT_NEAR(trials.distance[i], m1 > m2 ? distance : 0, 1e-3 * (1 + distance)) << i;
    }
    EXPECT_GT(std::ranges::max(trials.distance), 0.3);
  });
}

TEST(Stain, IsTheMeanOfTheHaematoxylinInsideTheEllipse) {
  const Candidate ellipse{12900, 12700, 12 * kSubpixels, 5 * kSubpixels, kHalfTurn / 8};
  const Cell cell{12900.0 / kSubpixels, 12700.0 / kSubpixels, 12, 5, std::numbers::pi / 8};
  Picture rgb(100, 100, 3);
  double sum = 0;
  int count = 0;
  for (int y = 0; y < 100; ++y) {
    for (int x = 0; x < 100; ++x) {
      const bool inside = cell.radius_at(x + 0.5, y + 0.5) < 1;
      const double amount = inside ? 0.5 + 0.1 * (x % 4) : 0;
      const Density density = mixture(amount, 0.1 * (y % 3), 0.1 * (x % 2));
      for (int c = 0; c < 3; ++c) rgb(x, y, c) = std::lround(255 * std::pow(10, -density[c]));
      sum += amount;
      count += static_cast<int>(inside);
    }
  }
  EXPECT_NEAR(1.0 * measure_stain(ellipse, rgb).value_or(0) / kUnitDensity, sum / count, 0.003);
}

TEST(Stain, RowSumsChangeNothing) {
  std::mt19937 random(1);
  // Wide and dark enough for the sums to wrap round, with black columns among the stain.
  Picture rgb(900, 100, 3);
  for (int y = 0; y < rgb.height(); ++y) {
    for (int x = 0; x < rgb.width(); ++x) {
      for (int c = 0; c < 3; ++c) {
        rgb(x, y, c) = x % 50 < 16 ? 0 : std::array{60, 30, 110}[c] + random() % 30;
      }
    }
  }
  const RowSums rows(rgb);
  int stained = 0;
  for (int i = 0; i < 400; ++i) {
    Candidate ellipse;
    ellipse.x = 45 * kSubpixels + static_cast<int>(random() % (810UL * kSubpixels));
    ellipse.y = 45 * kSubpixels + static_cast<int>(random() % (10UL * kSubpixels));
    ellipse.semi_major = kSubpixels * (4 + random() % (kLongestSemiAxis - 4));
    ellipse.semi_minor = ellipse.semi_major * 2 / 3;
    ellipse.angle = random();
    const std::optional<std::int16_t> expected = measure_stain(ellipse, rgb);
    ASSERT_EQ(measure_stain(ellipse, rgb, &rows), expected);
    stained += static_cast<int>(expected.has_value());
  }
  EXPECT_TRUE(stained > 50 && stained < 350) << stained;
}

TEST(Blobs, AreTheDarkPeaks) {
  const Picture rgb = grid_of_cells(45.5, 36, 9, 2).scan({0.5});
  const auto mean = [&](int x, int y, int radius) {
    int sum = 0;
    for (int row = y - radius; row <= y + radius; ++row) {
      for (int column = x - radius; column <= x + radius; ++column) {
        sum += std::max(255 - rgb(column, row, 0) - (255 - rgb(column, row, 2)) * 77 / 256, 0);
      }
    }
    return sum / std::pow(2 * radius + 1, 2);
  };
  constexpr int kMargin = kBlobReach + 1;
  std::vector<std::int32_t> places;
  for (int y = kMargin; y < rgb.height() - kMargin; ++y) {
    for (int x = kMargin; x < rgb.width() - kMargin; ++x) {
      if (mean(x, y, 3) >= std::max({mean(x, y, kBlobReach) + 18, mean(x - 3, y, 3),
                                     mean(x + 3, y, 3), mean(x, y - 3, 3), mean(x, y + 3, 3)})) {
        places.push_back(y * rgb.width() + x);
      }
    }
  }
  ASSERT_GT(places.size(), 20);
  on_every_target([&] {
    const Blobs blobs = find_blobs(rgb, kMargin);
    EXPECT_EQ(blobs.places, places);
    for (int x = 1; x < rgb.width() - 1; ++x) {
      EXPECT_EQ(blobs.darkness(x, 18), static_cast<int>(mean(x, 18, 1)));
    }
  });
}

}  // namespace
}  // namespace smalti::nuclei
