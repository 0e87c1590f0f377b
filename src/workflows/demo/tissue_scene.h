// A generated H&E section whose nuclei are known: normal glands on the left, a nest of tumour with
// enlarged nuclei on the right, and stroma with fibroblasts and lymphocytes between them.
#pragma once

#include <vector>

#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti {

struct TissueScene {
  static constexpr double kMpp = 0.25;
  static constexpr int kSide = 1024;
  /// These hold the glands and the tumour.
  static constexpr Rectangle kNormal{0, 0, 400, kSide};
  static constexpr Rectangle kTumour{464, 0, kSide - 464, kSide};

  Picture picture;
  std::vector<Nucleus> nuclei;  ///< Their ellipses only.
};

/// The same every time.
TissueScene make_tissue_scene();

}  // namespace smalti
