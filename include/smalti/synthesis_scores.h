// How close a synthesised volume is to the truth. MAE, PSNR and SSIM follow the conventions of the
// SynthRAD challenge. No score depends on the number of threads.
//
// Each function throws InputError if the sizes differ, the mask is empty, or a voxel is not finite.
#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "smalti/context.h"
#include "smalti/volume.h"

namespace smalti {

/// For PSNR and SSIM, CT is clipped to this range, in Hounsfield units.
inline constexpr float kScoredCtLow = -1024;
inline constexpr float kScoredCtHigh = 3000;
/// For the bone Dice, a voxel of at least this many Hounsfield units is bone.
inline constexpr float kBoneThreshold = 300;

/// All but `whole_ncc` are taken inside the mask. A score is absent where it is not defined.
struct ImageScores {
  std::size_t voxels = 0;  ///< Inside the mask.
  /// Normalised cross-correlation (Pearson's r). Absent if either volume is constant.
  std::optional<double> ncc;
  /// The same over the whole volume, where agreeing on the air flatters a result.
  std::optional<double> whole_ncc;
  /// The mean absolute error, without clipping.
  double mae = 0;
  /// In dB, after clipping both volumes to the range, whose width is the peak. Absent if they are
  /// then equal.
  std::optional<double> psnr;
  /// Structural similarity (Wang et al. 2004) after the same clip, with the range's low end
  /// subtracted and 0 outside the mask: a uniform 7 x 7 x 7 window, sample covariances, K1 = 0.01
  /// and K2 = 0.03. It is the mean over the mask's voxels whose window lies within the volume, and
  /// absent if there are none. Along an axis shorter than 7 the window is the longest odd one that
  /// fits.
  std::optional<double> ssim;
  /// For CT only. Absent if neither volume has bone.
  std::optional<double> bone_dice;
};

/// Scores a CT in Hounsfield units. Without a mask, every voxel counts.
ImageScores score_ct(const VolumeView& result, const VolumeView& truth,
                     const std::optional<MaskView>& mask = {}, const Context& context = {});

/// Scores any other image. The range runs from the least to the greatest of the truth inside the
/// mask, so a constant truth has no PSNR or SSIM. The result must be on the truth's scale for any
/// score but NCC to mean something.
ImageScores score_image(const VolumeView& result, const VolumeView& truth,
                        const std::optional<MaskView>& mask = {}, const Context& context = {});

struct LabelScores {
  /// 2 |A and B| / (|A| + |B|) for each label other than 0 that is in either volume.
  std::map<int, double> dice;
  /// Absent if there are no such labels.
  std::optional<double> mean_dice;
};

/// Also throws InputError for a voxel that is not a whole number.
LabelScores score_labels(const VolumeView& result, const VolumeView& truth,
                         const Context& context = {});

}  // namespace smalti
