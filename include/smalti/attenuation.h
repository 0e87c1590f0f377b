// From a CT to the attenuation of 511 keV photons, which PET reconstruction corrects for.
#pragma once

#include <span>
#include <vector>

#include "smalti/context.h"

namespace smalti {

struct AttenuationOptions {
  /// The tube voltage of the CT, or of the atlas's CTs: 80, 100, 110, 120, 130 or 140.
  int kvp = 120;
};

OptionTable option_table(AttenuationOptions& options);

/// The linear attenuation coefficient, per centimetre, of each value in Hounsfield units, by the
/// bilinear scaling of Carney et al. 2006 (doi:10.1118/1.2174132): 9.6e-5 (HU + 1000) up to a break
/// near 50 HU, and above it a flatter line that depends on the voltage. It is never below 0, and
/// NaN stays NaN.
std::vector<float> attenuation(std::span<const float> hounsfield,
                               const AttenuationOptions& options = {}, const Context& context = {});

}  // namespace smalti
