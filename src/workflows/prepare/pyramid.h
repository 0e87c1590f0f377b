// A scan as registration sees it: cut down to its subject, on a common scale, at three resolutions.
#pragma once

#include <array>

#include "smalti/volume.h"

namespace smalti {

enum Level { kCoarse, kMiddle, kFine };

/// Whether the two scans of a registration show tissues alike.
enum class Contrasts { kSame, kDifferent };

/// Where a mask lies, in world millimetres.
struct Shape {
  Point centre{};
  double radius = 0;  ///< The root mean square distance from the centre; about 70 for a head.
  double volume = 0;
};

Shape shape_of(const Mask& mask);

/// A level's resolution in millimetres: about 8, 4 and 2 for a head.
double resolution(double radius, Level level);

struct Pyramid {
  /// The resolutions follow from `radius`, which two pyramids share if they are to be compared.
  Pyramid(const Volume& volume, const Mask& mask, double radius, Contrasts contrasts);

  /// Whether there is nothing to align: the mask is empty, or the volume is flat within it.
  bool blank() const { return levels[kFine].voxels.empty(); }

  /// From 0 to 1. For scans of the same contrast, local contrast is equalised.
  std::array<Volume, 3> levels;
  Volume plain;  ///< The middle level, never equalised.
  Mask inside;   ///< The mask, on the middle level's grid.
};

/// The side of a registration that moves.
struct MovingImage {
  /// The same scan under a header that puts it elsewhere, by a turn, a shift or a reflection.
  MovingImage moved(const Affine& move) const;

  Shape shape;
  Pyramid pyramid;
  int slices = 0;  ///< Along the scan's shortest axis.
};

}  // namespace smalti
