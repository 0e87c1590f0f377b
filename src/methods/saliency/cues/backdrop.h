// Objects on a backdrop of one colour, as in a catalogue.
#pragma once

#include <cstdint>

#include "methods/saliency/pixels/lab.h"

namespace smalti::salient {

/// If the picture's border is one colour, raises the map to 255 on every pixel that is clearly
/// another: however thin, small or far from the centre. Clears it on the backdrop round them.
/// Returns the greatest value that it gave, from 0 to 1.
float mark_off_backdrop(const LabImage& lab, ImageView<std::uint8_t> map);

}  // namespace smalti::salient
