// The steps that a device computes. filter.cc puts them in order, and does the rest itself.
#pragma once

#include <memory>

#include "methods/depth/enlarge.h"
#include "methods/depth/hypothesis.h"
#include "methods/depth/network.h"
#include "methods/depth/sensor.h"
#include "smalti/depth.h"

namespace smalti::depth {

/// As in NetworkJob.
struct Passes {
  const Network& network;
  float condition;
  float unit;
};

/// No output may overlap what its step reads.
class Kernels {
 public:
  Kernels() = default;
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  virtual ~Kernels() = default;

  /// run_network(), from the depth and back to it.
  virtual void restore(const Passes& passes, const Source& depth, PictureView guide,
                       const Target& out) = 0;
  /// run_network(), from guess_enlarged().
  virtual void enlarge(const Passes& passes, const Enlargement& job, const Target& out) = 0;
  virtual void filter_hypotheses(const HypothesisJob& job, const Target& out) = 0;
  virtual void smooth(const Frame& frame, const Noise& noise, int stride, ImageView<float> out) = 0;

  /// Names the device, and takes the kernels' time since the last call.
  virtual void describe(DepthSummary& summary) = 0;
};

/// The argument must outlive the result.
std::unique_ptr<Kernels> processor_kernels(Workers& workers);

/// Likewise. Throws InputError if there is no such device. Each step holds the device only while it
/// runs, so filters may share one.
std::unique_ptr<Kernels> gpu_kernels(const Context& context);

}  // namespace smalti::depth
