// Pictures that look enough like H&E for the detector, and whose nuclei are known.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti {

using Rgb = std::array<std::uint8_t, 3>;

constexpr Rgb kGlass = {240, 239, 242};

struct TissueRecipe {
  /// In micrometres. One seed gives the same tissue at any pixel size.
  int width = 256;
  int height = 256;
  double mpp = 0.5;
  int seed = 1;
  /// This share of the nuclei is brown with DAB, and there is then no eosin.
  double dab = 0;
};

struct Tissue {
  /// Its opposite edges match, so it can be repeated. Nuclei cross them.
  Picture picture;
  /// Their ellipses and areas. There is one in most squares of 16 um.
  std::vector<Nucleus> nuclei;
};

/// Requires sides that are multiples of 16 um.
Tissue generate_tissue(const TissueRecipe& recipe);

/// Gives this colour to the pixels where `inside` holds, with a grain of up to `grain` levels.
void paint(Picture& picture, Rgb colour, int grain, const std::function<bool(int, int)>& inside);

}  // namespace smalti
