// What colours mean: how much haematoxylin there is, and what no stained nucleus looks like.
#pragma once

#include <cstdint>
#include <optional>

#include "methods/nuclei/candidate.h"
#include "smalti/image.h"

namespace smalti::nuclei {

/// Running sums along a window's rows. They pay where ellipses cover it many times over.
struct RowSums {
  explicit RowSums(PictureView window);

  /// Of the pixels before each: the three densities, side by side, and how many are black. They
  /// wrap round, which leaves the difference over an ellipse's width exact.
  Image<std::uint64_t> densities;
  Image<std::uint8_t> black;
};

/// The mean density of haematoxylin, times kUnitDensity, over the pixels whose centres lie in an
/// ellipse. Nothing, if the ellipse is on glass, on ink or on black. Its centre is from the corner
/// of the RGB window, which holds all of it, and every pixel within kLongestSemiAxis of that
/// centre. The window's `rows` change nothing but the time.
std::optional<std::int16_t> measure_stain(const Candidate& ellipse, PictureView window,
                                          const RowSums* rows = nullptr);

}  // namespace smalti::nuclei
