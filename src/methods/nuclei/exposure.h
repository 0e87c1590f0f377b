// The one gain that brightens an underexposed picture.
//
// It is judged at full resolution, since a lower level averages away the small gaps of glass that
// are all the white of dense tissue. The patches follow from the picture's size alone, so the same
// pixels get the same gain from an array and from any file.
#pragma once

#include <functional>
#include <span>

#include "methods/nuclei/lighting.h"
#include "smalti/image.h"

namespace smalti::nuclei {

constexpr int kPatchRowStep = 8;

/// Gives a Lighting to which every kPatchRowStep-th row of each patch has been added.
using PatchSampler = std::function<Lighting(std::span<const Rectangle> patches)>;

/// What levels are to be multiplied by: 1, unless the picture is underexposed brightfield.
double gain_of(int width, int height, const PatchSampler& sample);
double gain_of(PictureView picture);

}  // namespace smalti::nuclei
