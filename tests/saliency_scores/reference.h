// The measures as direct loops over pixels, in double.
#pragma once

#include "smalti/saliency_scores.h"

namespace smalti {

/// Map and truth have one size.
SaliencyScores reference_scores(ImageView<const std::uint8_t> map,
                                ImageView<const std::uint8_t> truth);

}  // namespace smalti
