// Generated heads whose truth is known, for demonstrations, tests and benchmarks.
#pragma once

#include <optional>

#include "smalti/volume.h"

namespace smalti {

/// The values of Phantom::labels.
enum class Tissue { kAir, kSoft, kBone, kCsf, kGrey, kWhite, kEye, kSinus };

struct Phantom {
  Volume mr;      ///< T1-weighted; white matter is about 800.
  Volume t2;      ///< T2-weighted; CSF is about 1000.
  Volume ct;      ///< In Hounsfield units.
  Volume labels;  ///< Each voxel's Tissue.
  Mask head;      ///< Everything within the skin, the air cavities included.
};

struct Pose {
  Point degrees{};  ///< Turns about the x axis, then y, then z, all through the world's origin.
  Point shift{};    ///< Then a move, in millimetres.

  /// From the upright head to the world.
  Affine to_world() const;
};

struct PhantomOptions {
  std::optional<Pose> pose;  ///< If not set, the seed picks one within 6 degrees and 4 mm an axis.
  bool bias = true;          ///< A smooth gain of about 20% either way in each MR.
  bool noise = true;         ///< Rician in the MRs, Gaussian in the CT.
};

/// An upright head is about 150 mm wide and 200 mm long. Its top is near z = 85 mm and its neck
/// has no end. The anatomy depends on the seed alone, not on the grid or the options.
Phantom make_phantom(unsigned seed, const Grid& grid, const PhantomOptions& options = {});

/// An RAS grid whose centre is the world's origin.
Grid centred_grid(const Extent& size, const Point& spacing);

}  // namespace smalti
