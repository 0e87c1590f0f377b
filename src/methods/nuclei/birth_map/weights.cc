#include "methods/nuclei/birth_map/weights.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <stdexcept>

#include "core/fork.h"
#include "methods/nuclei/birth_map/birth_map.h"

namespace smalti::birth_map {
namespace {

#include "weights_file.inc"

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 4> kMagic = {'S', 'M', 'B', 'M'};
constexpr std::int32_t kVersion = 1;

void require(bool holds) {
  if (!holds) throw std::logic_error("the birth map's weights do not fit its code");
}

template <class T>
T take(std::string_view& file) {
  T value;
  require(file.size() >= sizeof(value));
  file.copy(reinterpret_cast<char*>(&value), sizeof(value));
  file.remove_prefix(sizeof(value));
  return value;
}

template <class T>
std::vector<T> take_many(std::string_view& file, int count) {
  std::vector<T> values(count);
  for (T& value : values) value = take<T>(file);
  return values;
}

Layer take_layer(std::string_view& file, const Shape& shape) {
  require(take<Shape>(file) == shape);
  const int taps = shape.side * shape.side * shape.inputs;
  Layer layer{shape, take_many<std::int8_t>(file, taps * shape.outputs),
              take_many<std::int32_t>(file, shape.outputs),
              take_many<std::int32_t>(file, shape.outputs)};
  require(std::ranges::all_of(layer.weights, [](auto w) { return std::abs(w) <= kMostWeight; }));
  require(std::ranges::all_of(layer.shifts, [](int shift) { return shift >= 0 && shift < 32; }));
  layer.runs = plan_runs(layer);
  return layer;
}

}  // namespace

Runs plan_runs(const Layer& layer) {
  const int pairs = 2 * layer.shape.outputs;
  const int quads_in_row = layer.shape.side * layer.shape.inputs / 4;
  Runs runs{.biases = layer.biases};
  // How many values each sum of the last run could span.
  std::vector<int> spans(pairs);
  for (int quad = 0; quad < layer.shape.side * quads_in_row; ++quad) {
    const std::int8_t* weights = &layer.weights[2 * quad * pairs];
    const auto span = [&](int i) {
      return 255 * (std::abs(weights[2 * i]) + std::abs(weights[2 * i + 1]));
    };
    bool fits = quad % quads_in_row != 0;
    for (int i = 0; i < pairs; ++i) fits &= spans[i] + span(i) <= UINT16_MAX;
    if (!fits) {
      runs.lengths.push_back(0);
      runs.starts.resize(runs.starts.size() + pairs, INT16_MIN);
      std::ranges::fill(spans, 0);
    }
    ++runs.lengths.back();
    std::int16_t* starts = &runs.starts[runs.starts.size() - pairs];
    for (int i = 0; i < pairs; ++i) {
      spans[i] += span(i);
      starts[i] -= 255 * (std::min<int>(weights[2 * i], 0) + std::min<int>(weights[2 * i + 1], 0));
    }
  }
  for (std::size_t i = 0; i < runs.starts.size(); ++i) runs.biases[i % pairs / 2] -= runs.starts[i];
  return runs;
}

Weights parse_weights(std::string_view file) {
  require(take<std::array<char, 4>>(file) == kMagic && take<std::int32_t>(file) == kVersion);
  Weights weights;
  for (int i = 0; i < kLayers; ++i) weights.layers[i] = take_layer(file, kShapes[i]);
  weights.head = take<decltype(weights.head)>(file);
  weights.head_biases = take<decltype(weights.head_biases)>(file);
  require(file.empty());
  return weights;
}

std::string_view weights_file() { return {kWeightsFile, sizeof(kWeightsFile) - 1}; }

const Weights& shipped_weights() {
  return made_once([] { return parse_weights(weights_file()); });
}

std::string_view model_id() { return kWeightsDigest; }

}  // namespace smalti::birth_map
