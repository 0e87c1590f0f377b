// The depth kernels' text, and the structs that they take.
#pragma once

#include <cstdint>
#include <string>

#include "gpu/row_bands.h"
#include "methods/depth/fixed_point.h"

namespace smalti::depth {

std::string gpu_text(const gpu::Limits& limits);

/// Made once for each device.
struct GpuProgram {
  explicit GpuProgram(gpu::Device& device);

  gpu::PixelTiles tiles;
  gpu::Kernel pack;
  gpu::Kernel start;
  gpu::Kernel start_enlarged;
  gpu::Kernel filter_pass;
  gpu::Kernel filter_hypotheses;
  gpu::Kernel smooth;
};

/// Each is as the struct of its name in the kernels.
namespace on_gpu {

struct Rows {
  int width;
  int top;
  int rows;
  int sample_bytes;
  int channels;
};

struct Region {
  int width;
  int height;
  int origin;
  int stride;
};

struct Output {
  int sample_bytes;
  float scale;
  float least;
  float most;
};

struct State {
  explicit State(const float (&start)[kState]);

  std::int32_t values[kState];
};

struct Pass {
  Pass(const FixedPass& pass, const Taps& offsets, int stride);

  std::int32_t taps[kPairs];
  float nearness[kPairs];
  float linear[kPairs];
  float mixes[kMixes][kCandidates];
  std::int32_t hidden[kHidden][kInputs + 1];
  std::int32_t outputs[kOutputs][kHidden + 1];
};
static_assert(sizeof(Pass) <= 900, "OpenCL promises only 1024 bytes for all the arguments");

struct Between {
  int sample;
  float past;
};

struct Scales {
  int radius;
  int whole;
  float no_reading;
  float per_colour;
  float truncation;
};

struct Smoothing {
  int stride;
  float per_median;
  float power;
  float per_sigmas;
};

}  // namespace on_gpu
}  // namespace smalti::depth
