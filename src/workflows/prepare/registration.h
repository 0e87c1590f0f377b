// Aligning scans by their intensities. Volumes are finite. Each mask is on its volume's grid, and
// covers the whole subject, as head_mask() does.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "smalti/volume.h"
#include "workflows/prepare/pyramid.h"
#include "workflows/prepare/resample.h"

namespace smalti {

enum class Model {
  kHeaders,  ///< No search: the headers' alignment, which fails only if the scans barely overlap.
  kRigid,    ///< The rigid part of the affine map. Similarity and the like describe the whole map.
  kAffine,   ///< Rigid, then affine.
  kWarped,   ///< Rigid, affine, then a smooth warp.
};

/// A target whose best atlas has less Registration::resemblance than this is probably another
/// sequence or modality. Single genuine atlases can fall below it.
constexpr double kLeastResemblance = 0.25;

struct Registration {
  /// From the fixed volume's world to the moving one's, as resample() takes it.
  Affine to_moving;
  /// For Model::kWarped: what to apply before `to_moving`. The figures below leave it out.
  std::optional<Warp> warp;
  /// How well the scans match where both masks hold, from 0 to 1: the correlation of local detail
  /// between subjects, and its equal in mutual information across contrasts.
  double similarity = 0;
  /// How alike the contrasts are, well within the fixed mask: from -1 to 1.
  double resemblance = 0;
  /// The share of the smaller mask that lies within the other.
  double overlap = 0;
  /// How far the result is from what the headers say, in millimetres (root mean square).
  double displacement = 0;
  /// Why the result is not to be used, as a clause for a message to the user.
  std::optional<std::string> failure;
};

/// The moving volume's values at the voxels of a grid in the fixed world.
Volume laid(const Volume& moving, const Grid& onto, const Registration& fit,
            Interpolation interpolation);

struct FixedImage;

/// A fixed volume, prepared once for aligning other subjects of the same contrast to it.
class RegistrationTarget {
 public:
  RegistrationTarget(const Volume& volume, const Mask& mask);

  /// A scan as the functions below take it. Several threads may call any of them at once.
  MovingImage prepare(const Volume& moving, const Mask& moving_mask) const;

  /// The headers may be unrelated.
  Registration align(const MovingImage& moving, Model model) const;
  Registration align(const Volume& moving, const Mask& moving_mask, Model model) const {
    return align(prepare(moving, moving_mask), model);
  }

  /// The same without a search, for a scan whose affine map is nearly known.
  Registration refine(const MovingImage& moving, const Affine& start, Model model) const;

  /// Registration::resemblance, of a scan that this map places.
  double resemblance(const MovingImage& moving, const Affine& to_moving) const;

 private:
  std::shared_ptr<const FixedImage> fixed_;
};

/// Rigidly aligns two scans of one subject, of any contrasts; `source` is the fixed one. If the
/// headers' alignment is about as good as the best that is found, the result is exactly the
/// identity.
Registration align_contrasts(const Volume& source, const Mask& source_mask, const Volume& output);

}  // namespace smalti
