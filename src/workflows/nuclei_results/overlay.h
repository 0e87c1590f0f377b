// Nuclei drawn on the picture that they were found in.
#pragma once

#include <optional>
#include <span>

#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti {

/// RGB, with what is transparent on white. Outlines are green, and yellow for nuclei over
/// `enlarged_above`.
Picture draw_overlay(PictureView picture, std::span<const Nucleus> nuclei,
                     std::optional<double> enlarged_above);

}  // namespace smalti
