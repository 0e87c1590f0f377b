// Queues birth_map.cl, by the table of layers in weights.h.
#include <algorithm>
#include <utility>

#include "core/rounding.h"
#include "methods/nuclei/birth_map/network.h"
#include "methods/nuclei/birth_map/peaks.h"
#include "methods/nuclei/gpu/models.h"
#include "methods/nuclei/gpu/search.h"

namespace smalti::nuclei {
namespace {

using birth_map::border;
using birth_map::kJoin;
using birth_map::kLayers;
using birth_map::kShapes;
using birth_map::kSkip;
using birth_map::Shape;

constexpr const char* kText =
#include "birth_map.cl.inc"
    ;

/// The channels of a plane.
constexpr int kPlane = 16;
constexpr int kPositionsOfThread = 4;
/// The first layer reads each square of this many pixels as one position of one plane.
constexpr int kFold = 2;

static_assert(GpuSearch::kLeastSide % birth_map::kAlignment == 0);
static_assert(kShapes[0].stride == kFold && kShapes[0].side % kFold == 0);
static_assert(std::ranges::all_of(kShapes, [](const Shape& s) { return s.outputs % kPlane == 0; }));
static_assert(kShapes[kJoin].inputs % kPlane == 0);

constexpr Shape planar_shape(int layer) {
  const Shape& shape = kShapes[layer];
  return layer == 0 ? Shape{shape.side / kFold, 1, kPlane, shape.outputs} : shape;
}

/// The side of a layer's output, for a core of so many pixels. Layer -1 is the folded pixels.
int extent(int layer, int core) {
  if (layer < 0) return (core + 2 * border(-1)) / kFold;
  for (int i = 0; i <= layer; ++i) core = (i == kJoin ? 2 * core : core) / kShapes[i].stride;
  return core + 2 * border(layer);
}

/// Whose buffer holds a layer's output. The two that are joined share one, so nothing is copied.
constexpr int holder(int layer) { return layer == kJoin - 1 ? kSkip : layer; }

/// The folded pixels, each layer's buffer, and the logits.
std::vector<std::size_t> scratch_for(int side) {
  std::vector<std::size_t> bytes;
  const auto add = [&](int layer, std::size_t depth) {
    bytes.push_back(depth * extent(layer, side) * extent(layer, side));
  };
  add(-1, kPlane);
  for (int i = 0; i < kLayers; ++i) {
    add(i, i == kSkip ? kShapes[kJoin].inputs : holder(i) == i ? kShapes[i].outputs : 0);
  }
  add(kLayers - 1, 4 * sizeof(std::int32_t));
  return bytes;
}

/// As birth_map.cl's.
struct Step {
  int side, stride, in_planes, out_planes;
  int width, height;
  int in_first, in_pitch, in_plane;
  int out_first, out_pitch, out_plane;
  int unfold;
};

Step step_of(int layer, int width, int height) {
  const Shape shape = planar_shape(layer);
  const int in = holder(layer - 1);
  const int out = holder(layer);
  Step step{.side = shape.side,
            .stride = shape.stride,
            .in_planes = shape.inputs / kPlane,
            .out_planes = shape.outputs / kPlane,
            .width = extent(layer, width),
            .height = extent(layer, height),
            .in_pitch = extent(in, width),
            .in_plane = extent(in, width) * extent(in, height),
            .out_pitch = extent(out, width),
            .out_plane = extent(out, width) * extent(out, height),
            .unfold = 1};
  if (layer == kJoin) step.in_first = birth_map::kSkipOffset * (step.in_pitch + 1);
  if (out != layer) {
    static_assert(birth_map::kSkipOffset >= birth_map::kUnfoldedOffset);
    step.unfold = 2;
    step.out_first = kShapes[kSkip].outputs / kPlane * step.out_plane +
                     (birth_map::kSkipOffset - birth_map::kUnfoldedOffset) * (step.out_pitch + 1);
  }
  return step;
}

/// In the order that the kernel reads them.
std::vector<std::int8_t> planar_weights(const birth_map::Layer& layer, int index) {
  const Shape& shape = layer.shape;
  const Shape planar = planar_shape(index);
  const int fold = shape.side / planar.side;
  const int planar_taps = planar.side * planar.side * planar.inputs;
  std::vector<std::int8_t> weights(static_cast<std::size_t>(planar_taps) * shape.outputs);
  for (int tap = 0; tap < shape.side * shape.side * shape.inputs; ++tap) {
    const int row = tap / shape.inputs / shape.side;
    const int column = tap / shape.inputs % shape.side;
    const int at = (row / fold * planar.side + column / fold) * planar.inputs +
                   (row % fold * fold + column % fold) * shape.inputs + tap % shape.inputs;
    for (int o = 0; o < shape.outputs; ++o) {
      const int vector = (o / kPlane * planar_taps + at) / kPlane * kPlane + o % kPlane;
      weights[vector * kPlane + at % kPlane] =
          layer.weights[(tap / 4 * shape.outputs + o) * 4 + tap % 4];
    }
  }
  return weights;
}

/// The kernels and the weights, which a device keeps between jobs.
class Kernels {
 public:
  explicit Kernels(gpu::Device& device) {
    const std::string text = birth_map_program(device.limits());
    fold_pixels_ = kernel_of(device, text, "fold_pixels");
    convolve_ = kernel_of(device, text, "convolve");
    find_logits_ = kernel_of(device, text, "find_logits");
    find_peaks_ = kernel_of(device, text, "find_peaks");

    const birth_map::Weights& weights = birth_map::shipped_weights();
    for (int i = 0; i < kLayers; ++i) {
      const birth_map::Layer& layer = weights.layers[i];
      weights_[i] = device.buffer_of(planar_weights(layer, i));
      std::vector<std::int32_t> scales;
      for (int o = 0; o < layer.shape.outputs; ++o) {
        scales.insert(scales.end(), {layer.biases[o], layer.shifts[o]});
      }
      scales_[i] = device.buffer_of(scales);
    }
    std::vector<std::int32_t> head;
    for (std::size_t cell = 0; cell < weights.head.size(); ++cell) {
      for (int output = 0; output < birth_map::kOutputs; ++output) {
        std::ranges::copy(weights.head[cell][output], std::back_inserter(head));
        head.push_back(weights.head_biases[cell][output]);
      }
    }
    head_ = device.buffer_of(head);
  }

  void launch(const GpuSearch::Piece& piece) const {
    gpu::Device& device = piece.device;
    const auto groups = [&](int threads) { return divide_up(threads, convolve_.group_size); };
    const auto output = [&](int layer) -> auto& { return piece.scratch[holder(layer) + 1]; };
    const int width = piece.part.width - 2 * border(-1);
    const int height = piece.part.height - 2 * border(-1);

    device.launch(fold_pixels_, groups(extent(-1, width) * extent(-1, height)), piece.pixels,
                  output(-1), piece.list, extent(-1, width), extent(-1, height));
    for (int i = 0; i < kLayers; ++i) {
      const Step step = step_of(i, width, height);
      const int threads = divide_up(step.width * step.height, kPositionsOfThread);
      device.launch(convolve_, std::size_t{1} * groups(threads) * step.out_planes, output(i - 1),
                    output(i), weights_[i], scales_[i], step);
    }
    const gpu::Buffer& features = output(kLayers - 1);
    const gpu::Buffer& logits = piece.scratch.back();
    const int columns = 2 * extent(kLayers - 1, width);
    const int rows = 2 * extent(kLayers - 1, height);
    device.launch(find_logits_, groups(columns * rows), features, head_, logits, columns, rows);
    device.launch(find_peaks_, groups(columns * rows), features, head_, logits, piece.list,
                  piece.capacity, columns, rows, piece.part.x / birth_map::kCell,
                  piece.part.y / birth_map::kCell, birth_map::least_logit());
  }

 private:
  gpu::Kernel fold_pixels_;
  gpu::Kernel convolve_;
  gpu::Kernel find_logits_;
  gpu::Kernel find_peaks_;
  std::array<gpu::Buffer, kLayers> weights_;
  std::array<gpu::Buffer, kLayers> scales_;
  gpu::Buffer head_;
};

}  // namespace

std::string birth_map_program(const gpu::Limits& limits) {
  return program_head(limits) + gpu::define("POSITIONS", kPositionsOfThread) +
         gpu::define("FEATURES", birth_map::kFeatures) +
         gpu::define("OUTPUTS", birth_map::kOutputs) + kText;
}

Proposer propose_on(std::shared_ptr<Gpu> gpu) {
  using birth_map::Peak;
  const Kernels& kernels = gpu->lease.device.state<Kernels>();
  // No two neighbouring cells are both peaks, so a list is never too short.
  constexpr int kPixelsPerPeak = 4 * birth_map::kCell * birth_map::kCell;
  const auto search = std::make_shared<GpuSearch>(
      std::move(gpu), GpuSearch::Needs{border(-1), sizeof(Peak), kPixelsPerPeak, scratch_for});
  return [&kernels, search](PictureView window) {
    return birth_map::proposals_of(search->run<Peak>(
        birth_map::used_part(window), [&](const auto& piece) { kernels.launch(piece); }));
  };
}

}  // namespace smalti::nuclei
