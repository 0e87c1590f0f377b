#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <stdexcept>
#include <string>

#include "methods/nuclei/birth_map/birth_map.h"
#include "methods/nuclei/birth_map/convolve.h"
#include "methods/nuclei/birth_map/network.h"
#include "plain.h"
#include "support/targets.h"

namespace smalti::birth_map {
namespace {

void expect_plain_row(Layer layer, const Picture& in) {
  layer.runs = plan_runs(layer);
  const Picture expected = plain_layer(layer, in, 0);
  std::vector<const std::uint8_t*> rows(in.height());
  for (int y = 0; y < in.height(); ++y) rows[y] = in.row(y);
  on_every_target([&] {
    std::vector<std::uint8_t> out(expected.samples().size());
    convolve_row(layer, rows.data(), expected.width(), out.data());
    EXPECT_TRUE(std::ranges::equal(out, expected.samples())) << "width " << expected.width();
  });
}

Picture random_input(std::mt19937& random, const Shape& shape, int width) {
  return random_bytes(random, (width - 1) * shape.stride + shape.side, shape.side, shape.inputs);
}

TEST(BirthMapLayer, EqualsPlainLoopsAtEveryWidth) {
  std::mt19937 random(1);
  Weights weights = parse_weights(weights_file());
  for (Layer& layer : weights.layers) {
    for (auto& weight : layer.weights) weight = random() % (2 * kMostWeight + 1) - kMostWeight;
    for (auto& shift : layer.shifts) shift = random() % 14;
    for (const int width : {1, 3, 4, 5, 6, 7, 11, 12, 13, 25}) {
      expect_plain_row(layer, random_input(random, layer.shape, width));
    }
  }
}

TEST(BirthMapLayer, DoesNotSaturateAtTheLargestProducts) {
  std::mt19937 random(2);
  Weights weights = parse_weights(weights_file());
  for (Layer& layer : weights.layers) {
    Picture in = random_input(random, layer.shape, 13);
    std::ranges::fill(in.samples(), 255);
    const int taps = layer.weights.size() / layer.shape.outputs;
    for (const int weight : {-kMostWeight, kMostWeight}) {
      std::ranges::fill(layer.weights, weight);
      std::ranges::fill(layer.biases, 100 - taps * weight * 255);
      std::ranges::fill(layer.shifts, 0);
      expect_plain_row(layer, in);
    }
  }
}

TEST(BirthMapLayer, DoesNotOverflowAtTheExtremesOfALongRun) {
  std::mt19937 random(4);
  Layer layer = parse_weights(weights_file()).layers[kSkip];
  const int outputs = layer.shape.outputs;
  const int taps = layer.weights.size() / outputs;
  std::ranges::fill(layer.shifts, 0);
  Picture in = random_input(random, layer.shape, 1);
  for (const int most : {7, 20, 43}) {
    for (const int sign : {-1, 1}) {
      // Every product is as far to one side as it can be.
      int sum = 0;
      for (int tap = 0; tap < taps; ++tap) {
        const int weight = random() % 3 == 0 ? -most : most;
        for (int o = 0; o < outputs; ++o) {
          layer.weights[(tap / 4 * outputs + o) * 4 + tap % 4] = weight;
        }
        in.samples()[tap] = sign * weight > 0 ? 255 : 0;
        sum += weight * in.samples()[tap];
      }
      std::ranges::fill(layer.biases, 100 - sum);
      expect_plain_row(layer, in);
    }
  }
}

TEST(BirthMapHead, GivesThePlainLogitsAtEveryWidth) {
  std::mt19937 random(5);
  const Weights& weights = shipped_weights();
  for (int width = 1; width < 20; ++width) {
    const Picture features = random_bytes(random, width, 1, kFeatures);
    const int half = static_cast<int>(random() % 2);
    std::vector<std::int32_t> expected;
    for (int x = 0; x < 2 * width; ++x) {
      const int cell = 2 * half + x % 2;
      std::int32_t& sum = expected.emplace_back(weights.head_biases[cell][kLogit]);
      for (int i = 0; i < kFeatures; ++i)
        sum += weights.head[cell][kLogit][i] * features(x / 2, 0, i);
    }
    on_every_target([&] {
      std::vector<std::int32_t> logits(expected.size());
      score_row(weights, features.row(0), half, width, logits.data());
      EXPECT_EQ(logits, expected) << "width " << width;
    });
  }
}

TEST(BirthMapNetwork, EqualsPlainLoopsOverTheWholeWindow) {
  std::mt19937 random(3);
  const Weights weights = parse_weights(weights_file());
  const Picture window = random_bytes(random, 2 * kMargin + 8, 2 * kMargin + 40, 3);
  const Picture expected = plain_network(weights, window);
  constexpr int kFirst = kMargin / kFeatureStride - 1;
  on_every_target([&] {
    Network network(weights, window);
    ASSERT_EQ(network.width(), expected.width() - 2 * kFirst);
    for (int y = 0; y < expected.height() - 2 * kFirst; ++y) {
      const std::uint8_t* row = network.row(y);
      EXPECT_TRUE(std::equal(row, row + network.width() * kFeatures, &expected(kFirst, kFirst + y)))
          << "row " << y;
    }
  });
}

TEST(BirthMapWeights, AreRefusedUnlessTheyFitTheCode) {
  const std::string file(weights_file());
  EXPECT_THROW(parse_weights(file.substr(0, file.size() - 1)), std::logic_error);
  EXPECT_THROW(parse_weights(file + '\0'), std::logic_error);
  // The magic, the version, a layer's side, and a weight that could saturate.
  for (const int place : {0, 4, 8, 24}) {
    std::string changed = file;
    changed[place] = kMostWeight + 1;
    EXPECT_THROW(parse_weights(changed), std::logic_error) << place;
  }
}

}  // namespace
}  // namespace smalti::birth_map
