#include "methods/nuclei/birth_map/birth_map.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numbers>
#include <random>
#include <stdexcept>

#include "support/files.h"
#include "support/targets.h"

namespace smalti::birth_map {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr int kCore = 128;
constexpr int kSide = kCore + 2 * kMargin;
constexpr Colour kWhite = {255, 255, 255};

template <class Paint>
Picture painted(const Paint& paint) {
  Picture window(kSide, kSide, 3);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) std::ranges::copy(paint(x, y), &window(x, y));
  }
  return window;
}

/// The generated scene that training/nuclei/export.py wrote, on white.
Picture sample() {
  const std::string bytes = read_bytes(SAMPLE_FOLDER "/sample.rgb");
  if (bytes.size() != kCore * kCore * 3) throw std::runtime_error("sample.rgb is damaged");
  Picture window = painted([](int, int) { return kWhite; });
  for (int y = 0; y < kCore; ++y) {
    std::copy_n(&bytes[y * kCore * 3], kCore * 3, &window(kMargin, kMargin + y));
  }
  return window;
}

/// In pixels and radians, with a score up to 1.
struct Ellipse {
  double x, y, major, minor, angle, score;
};

std::vector<Ellipse> ellipses_in(const Picture& window) {
  std::vector<Ellipse> ellipses;
  constexpr double kUnit = 1.0 / kSubpixels;
  for (const Proposal& p : propose(window)) {
    ellipses.push_back({p.x * kUnit, p.y * kUnit, p.semi_major * kUnit, p.semi_minor * kUnit,
                        p.angle * std::numbers::pi / kHalfTurn, 1.0 * p.score / kCertain});
  }
  return ellipses;
}

std::vector<Ellipse> likely_in(const Picture& window) {
  std::vector<Ellipse> ellipses = ellipses_in(window);
  std::erase_if(ellipses, [](const Ellipse& e) { return e.score * kCertain < kNeutralScore; });
  return ellipses;
}

/// Whether the centres and the axes agree to a share of their size, and so do the directions, as
/// far as the elongation shows them.
bool alike(const Ellipse& a, const Ellipse& b, double share) {
  const double turn = std::abs(std::sin(a.angle - b.angle)) * (a.major - a.minor);
  return std::max({std::hypot(a.x - b.x, a.y - b.y), std::abs(a.major - b.major), turn}) <=
             share * a.major &&
         std::abs(a.minor - b.minor) <= share * a.minor;
}

TEST(BirthMap, AgreesWithTheFloatNetwork) {
  std::vector<Ellipse> floats;
  std::ifstream file(SAMPLE_FOLDER "/sample.txt");
  for (Ellipse e{}; file >> e.x >> e.y >> e.major >> e.minor >> e.angle >> e.score;) {
    floats.push_back(e);
  }
  // Where neighbouring cells nearly tie, rounding can move, add or remove a maximum.
  const auto expect_among = [](const std::vector<Ellipse>& some, const std::vector<Ellipse>& all) {
    int confident = 0;
    int agreed = 0;
    for (const Ellipse& a : some) {
      if (a.score < 0.5) continue;
      ++confident;
      agreed += std::ranges::any_of(all, [&](const Ellipse& b) {
        return alike(a, b, 0.05) && std::abs(a.score - b.score) < 0.03;
      });
    }
    EXPECT_GE(confident, 15);
    EXPECT_GE(agreed, 0.85 * confident);
  };
  const std::vector<Ellipse> integers = ellipses_in(sample());
  expect_among(floats, integers);
  expect_among(integers, floats);
}

TEST(BirthMap, IsTheSameOnEveryInstructionSet) {
  const Picture window = sample();
  const std::vector<Proposal> expected = propose(window);
  on_every_target([&] { EXPECT_EQ(propose(window), expected); });
}

TEST(BirthMap, IsTheSameForEveryTiling) {
  const Picture window = sample();
  const std::vector<Proposal> whole = propose(window);
  for (const auto& [width, height] : {std::pair{8, 128}, {128, 8}, {56, 40}}) {
    std::vector<Proposal> pieced;
    for (int y = 0; y < kCore; y += height) {
      for (int x = 0; x < kCore; x += width) {
        const Rectangle part = {x, y, std::min(width, kCore - x) + 2 * kMargin,
                                std::min(height, kCore - y) + 2 * kMargin};
        for (Proposal proposal : propose(window.view().crop(part))) {
          proposal.x += x * kSubpixels;
          proposal.y += y * kSubpixels;
          pieced.push_back(proposal);
        }
      }
    }
    EXPECT_THAT(pieced, testing::UnorderedElementsAreArray(whole)) << width << " x " << height;
  }
}

TEST(BirthMap, MeasuresBlueAndBrownNucleiOfEverySize) {
  for (const Colour& stain : {Colour{85, 55, 140}, Colour{115, 70, 45}}) {
    for (const double minor : {4.0, 8.0, 14.0}) {
      const Ellipse truth = {111.3, 108.6, 1.4 * minor, minor, minor / 5, 1};
      std::mt19937 random(1);
      const std::vector<Ellipse> found = likely_in(painted([&](int x, int y) {
        const double dx = x + 0.5 - truth.x;
        const double dy = y + 0.5 - truth.y;
        const double u = dx * std::cos(truth.angle) + dy * std::sin(truth.angle);
        const double v = dy * std::cos(truth.angle) - dx * std::sin(truth.angle);
        Colour colour = std::hypot(u / truth.major, v / minor) < 1 ? stain : Colour{215, 195, 220};
        const int grain = random() % 16;
        for (std::uint8_t& sample : colour) sample += grain;
        return colour;
      }));
      EXPECT_FALSE(found.empty()) << minor;
      for (const Ellipse& ellipse : found) EXPECT_TRUE(alike(truth, ellipse, 0.2)) << minor;
    }
  }
}

TEST(BirthMap, FindsNothingOnGlassInkOrASurround) {
  for (const Colour& colour : {kWhite, Colour{0, 0, 0}, Colour{20, 110, 70}, Colour{30, 50, 170}}) {
    std::mt19937 random(1);
    const Picture window = painted([&](int x, int y) {
      const std::uint8_t glass = 238 + random() % 6;
      return x > 90 && x + 3 * y > 400 ? colour : Colour{glass, glass, glass};
    });
    EXPECT_TRUE(likely_in(window).empty()) << testing::PrintToString(colour);
  }
}

TEST(BirthMap, NeedsAnAlignedRgbWindow) {
  const Picture window = sample();
  EXPECT_THROW(propose(window.view().crop({0, 0, kSide - 1, kSide})), std::invalid_argument);
  EXPECT_THROW(propose(window.view().crop({0, 0, kSide, kSide - 4})), std::invalid_argument);
  EXPECT_THROW(propose(Picture(kSide, kSide, 4)), std::invalid_argument);
  EXPECT_TRUE(propose(window.view().crop({0, 0, kSide, 2 * kMargin})).empty());
}

}  // namespace
}  // namespace smalti::birth_map
