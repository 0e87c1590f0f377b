#include "methods/nuclei/birth_map/marks.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace smalti::birth_map {
namespace {

std::int32_t fixed(double value) { return std::lround(std::ldexp(value, kFractionBits)); }

TEST(BirthMapMarks, ScoreIsTheLogisticFunction) {
  for (int step = -2000; step <= 2000; ++step) {
    const double logit = step / 100.0;
    EXPECT_NEAR(score_of(fixed(logit)), kCertain / (1 + std::exp(-logit)), 2.5) << logit;
  }
}

TEST(BirthMapMarks, GiveBackTheEllipseThatTheyEncode) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  for (int i = 0; i < 2000; ++i) {
    const double minor = 1 + 10 * unit(random);
    const double major = minor * (1.05 + 3 * unit(random));
    const double angle = std::numbers::pi * unit(random);
    const double offset = 10 * unit(random) - 5;
    const double stretch = std::log(major / minor) / 2;
    const Proposal proposal =
        decode({0, fixed(offset), fixed(-offset), fixed(std::log(major * minor) / 2),
                fixed(stretch * std::cos(2 * angle)), fixed(stretch * std::sin(2 * angle))},
               70, 90);
    EXPECT_NEAR(proposal.x, (70 + offset) * kSubpixels, 0.51);
    EXPECT_NEAR(proposal.y, (90 - offset) * kSubpixels, 0.51);
    EXPECT_NEAR(proposal.semi_major, major * kSubpixels, 0.7);
    EXPECT_NEAR(proposal.semi_minor, minor * kSubpixels, 0.7);
    const double error = proposal.angle - angle / std::numbers::pi * kHalfTurn;
    EXPECT_NEAR(std::remainder(error, kHalfTurn), 0, 1.5);
  }
}

TEST(BirthMapMarks, StayWithinTheirLimitsForAnyOutputs) {
  using Limits = std::numeric_limits<std::int32_t>;
  constexpr std::array kValues = {Limits::min(), -1, 0, 1 << kFractionBits, Limits::max()};
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    std::array<std::int32_t, kOutputs> outputs{};
    for (std::int32_t& output : outputs) output = kValues[random() % kValues.size()];
    const Proposal proposal = decode(outputs, 0, 0);
    EXPECT_LE(std::max(std::abs(proposal.x), std::abs(proposal.y)), kMostOffset * kSubpixels);
    EXPECT_GE(proposal.semi_minor, kLeastSemiAxis * kSubpixels);
    EXPECT_GE(proposal.semi_major, proposal.semi_minor);
    EXPECT_LE(proposal.semi_major, kMostSemiAxis * kSubpixels);
    EXPECT_LT(proposal.angle, kHalfTurn);
  }
}

}  // namespace
}  // namespace smalti::birth_map
