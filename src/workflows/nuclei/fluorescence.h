// Telling a fluorescence slide by its pixels, since few formats say so.
#pragma once

#include "io/slide/layer.h"

namespace smalti::nuclei {

/// Whether a sample of the layer's tiles shows light on a dark field, rather than stain on a bright
/// one. A brightfield slide in a black surround of any size does not. `pixel` is the size of the
/// layer's pixels, in micrometres.
bool looks_fluorescent(const slide::Layer& layer, double pixel);

}  // namespace smalti::nuclei
