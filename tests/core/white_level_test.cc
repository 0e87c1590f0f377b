#include "core/white_level.h"

#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

#include "core/eight_bits.h"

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

TEST(EightBits, StretchesColourAndAlphaEachToItsWhiteAndClips) {
  const std::vector<float> pixels{-3, 1, 51, 0.5F, 300, 0};
  const Picture picture = to_eight_bits(ImageView<const float>{pixels.data(), 1, 3, 2}, {255, 1});
  EXPECT_EQ(std::vector<int>(picture.samples().begin(), picture.samples().end()),
            (std::vector{0, 255, 51, 128, 255, 0}));
}

}  // namespace
}  // namespace smalti
