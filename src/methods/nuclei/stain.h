// What colours mean: how much haematoxylin there is, and what no stained nucleus looks like.
#pragma once

#include <cstdint>
#include <optional>

#include "methods/nuclei/candidate.h"
#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

/// The mean density of haematoxylin, times kUnitDensity, over the pixels whose centres lie in an
/// ellipse. Nothing, if the ellipse is on glass, on ink or on black. Its centre is from the corner
/// of the RGB window, which holds all of it, and every pixel within kLongestSemiAxis of that
/// centre.
std::optional<std::int16_t> measure_stain(const Candidate& ellipse, PictureView window);

/// Whether a picture is mostly dark, with bright spots no larger than cells. A brightfield picture
/// in a black surround is not.
bool has_dark_field(PictureView picture, PixelSize pixel);

}  // namespace smalti::nuclei
