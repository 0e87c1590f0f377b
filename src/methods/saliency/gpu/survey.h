// From a picture to its superpixels on a GPU, nearly always with one wait.
#pragma once

#include "gpu/device.h"
#include "methods/saliency/back_end.h"

namespace smalti::salient {

/// BackEnd::survey(). It also leaves the labels in `labels`, which has an int for each pixel.
Survey survey_on(gpu::Device& device, const OpaquePicture& picture, const SeedGrid& grid,
                 const Clustering& clustering, std::span<Centre> centres, Wanted wanted,
                 const gpu::Buffer& labels, const Context& context);

}  // namespace smalti::salient
