#include "core/white_level.h"

#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

namespace smalti {
namespace {

using Short = std::uint16_t;

template <class T>
std::pair<double, double> whites(const std::vector<T>& samples, int channels = 1) {
  const auto [colour, alpha] = white_levels(
      ImageView<const T>{samples.data(), static_cast<int>(samples.size()) / channels, 1, channels});
  return {colour, alpha};
}

TEST(WhiteLevel, OfWholeNumbersIsTheSameInBothTypes) {
  const std::pair<Short, double> cases[] = {{2, 255},       {255, 255},      {256, 1023},
                                            {4095, 4095},   {4096, 16383},   {16384, 65535},
                                            {65535, 65535}, {9 * 257, 65535}};
  for (const auto& [greatest, white] : cases) {
    EXPECT_EQ(whites<Short>({0, greatest}).first, white);
    EXPECT_EQ(whites<float>({0, 1.0F * greatest}).first, white);
  }
  EXPECT_EQ(whites<Short>({0, 1}).first, 255);
  EXPECT_EQ(whites<float>({0, 1}).first, 1);
}

TEST(WhiteLevel, OfFloatsAllowsForHighlights) {
  EXPECT_EQ(whites<float>({-0.1F, 1.5F, NAN, INFINITY}).first, 1);
  EXPECT_EQ(whites<float>({0.5F, 300}).first, 255);
  EXPECT_EQ(whites<float>({0.5F, 4000}).first, 4095);
  EXPECT_EQ(whites<float>({0.5F, 70000}).first, 65535);
  EXPECT_EQ(whites<float>({0.5F, 1e9F}).first, 0x1p32);
  std::vector<float> lit(200, 0.5F);
  std::vector<float> black(200, 0);
  lit[7] = black[7] = 200.5F;
  EXPECT_EQ(whites(lit).first, 1);
  EXPECT_EQ(whites(black).first, 255);
}

TEST(WhiteLevel, OfTheColoursIgnoresAlpha) {
  EXPECT_EQ(whites<Short>({1, 2, 4000, 65535}, 4), std::pair(4095.0, 65535.0));
  EXPECT_EQ(whites<Short>({4000, 4095}, 2), std::pair(4095.0, 4095.0));
  EXPECT_EQ(whites<Short>({60000, 900}, 2), std::pair(65535.0, 65535.0));
  EXPECT_EQ(whites<float>({0.5F, 255}, 2), std::pair(1.0, 255.0));
  EXPECT_EQ(whites<float>({200, 0.5F}, 2), std::pair(255.0, 1.0));
}

}  // namespace
}  // namespace smalti
