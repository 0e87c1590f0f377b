#include "methods/nuclei/birth_map/weights.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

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
  std::memcpy(&value, file.data(), sizeof(value));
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
  return layer;
}

}  // namespace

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

std::string_view model_id() { return kWeightsDigest; }

}  // namespace smalti::birth_map
