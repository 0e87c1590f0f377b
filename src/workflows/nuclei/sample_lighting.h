// How a slide was lit, from a few of its tiles.
#pragma once

#include "io/slide/layer.h"
#include "methods/nuclei/lighting.h"

namespace smalti::nuclei {

/// The tiles are evenly spread over the layer.
Lighting sample_lighting(const slide::Layer& layer);

/// What gain_of() gives for the pixels of full resolution.
double gain_of(const slide::Slide& slide);

}  // namespace smalti::nuclei
