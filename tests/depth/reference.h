// The depth filters' equations as direct loops in double, and a small codec to undo.
#pragma once

#include "methods/depth/hypothesis.h"
#include "methods/depth/network.h"
#include "methods/depth/sensor.h"
#include "smalti/image.h"

namespace smalti::reference {

/// The filtered cost volume: a channel for each level from -1 to 256.
Image<double> cost_volume(const Image<float>& depth, PictureView guide,
                          const depth::HypothesisScales& scales, bool holes);

Image<double> network(const depth::Network& network, double condition, double unit,
                      const Image<float>& first, const Image<float>& input, PictureView guide);

/// The guided guess, for samples `step` pixels apart from `offset`.
Image<double> guess(const Image<float>& samples, PictureView guide, double step, double offset);

Image<double> smooth(const Image<float>& depth, PictureView guide, const depth::Noise& noise,
                     int stride);

/// Quantises the cosine transform of each 8 x 8 block as H.264 does at this QP. Sizes are multiples
/// of 8.
Picture transform_coded(const Picture& depth, double qp);

}  // namespace smalti::reference
