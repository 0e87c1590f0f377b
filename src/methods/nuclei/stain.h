// What colours mean: how much haematoxylin there is, and what no stained nucleus looks like.
#pragma once

#include <cstdint>
#include <optional>

#include "methods/nuclei/candidate.h"
#include "smalti/image.h"

namespace smalti::nuclei {

/// The mean density of haematoxylin, times kUnitDensity, over the pixels whose centres lie in an
/// ellipse. Nothing, if the ellipse is on glass, on ink or on black. Its centre is from the corner
/// of the RGB window, which holds all of it, and every pixel within kLongestSemiAxis of that
/// centre.
std::optional<std::int16_t> measure_stain(const Candidate& ellipse, PictureView window);

}  // namespace smalti::nuclei
