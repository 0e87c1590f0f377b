#include "workflows/atlas/truth.h"

#include <array>
#include <cmath>

#include "smalti/synthesis_scores.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/resample.h"

namespace smalti::synthesis {
namespace {

/// Below this, in Hounsfield units, a voxel is more air than tissue.
constexpr float kSoftThreshold = -500;

void add_errors_by_tissue(const Volume& result, const Volume& truth, const Mask& mask,
                          Scores& scores) {
  struct Sums {
    const char* name;
    double count = 0, error = 0, magnitude = 0;
  };
  std::array<Sums, 3> tissues{{{"air"}, {"soft"}, {"bone"}}};
  for (std::size_t i = 0; i < mask.voxels.size(); ++i) {
    if (mask.voxels[i] == 0) continue;
    const float hu = truth.voxels[i];
    Sums& sums = tissues[(hu >= kSoftThreshold) + (hu >= kBoneThreshold)];
    ++sums.count;
    sums.error += result.voxels[i] - hu;
    sums.magnitude += std::abs(result.voxels[i] - hu);
  }
  for (const Sums& sums : tissues) {
    const auto mean = [&](double sum) {
      return sums.count > 0 ? std::optional(sum / sums.count) : std::nullopt;
    };
    scores.emplace_back(std::string("mae_") + sums.name, mean(sums.magnitude));
    scores.emplace_back(std::string("bias_") + sums.name, mean(sums.error));
  }
}

}  // namespace

Truth::Truth(const Pair& pair, OutputKind kind, float level)
    : kind_(kind),
      volume_(
          resample(pair.output, pair.source.volume.grid, {},
                   kind == OutputKind::kLabels ? Interpolation::kLabel : Interpolation::kLinear)),
      mask_(coverage(pair)),
      in_hounsfield_units_(kind == OutputKind::kCt && in_hounsfield_units(pair.output)) {
  for (std::size_t i = 0; i < mask_.voxels.size(); ++i)
    mask_.voxels[i] &= pair.source.head.voxels[i];
  if (kind == OutputKind::kMr) multiply(volume_, level / Distribution(volume_, mask_).level());
}

Scores Truth::score(const Volume& result, const Context& context) const {
  if (kind_ == OutputKind::kLabels) {
    return {{"dice", score_labels(result.view(), volume_.view(), context).mean_dice}};
  }
  const ImageScores image = (in_hounsfield_units_ ? score_ct : score_image)(
      result.view(), volume_.view(), mask_.view(), context);
  Scores scores{{"ncc_masked", image.ncc},
                {"ncc_whole", image.whole_ncc},
                {"mae", image.mae},
                {"psnr", image.psnr},
                {"ssim", image.ssim}};
  if (in_hounsfield_units_) {
    scores.emplace_back("bone_dice", image.bone_dice);
    add_errors_by_tissue(result, volume_, mask_, scores);
  }
  return scores;
}

}  // namespace smalti::synthesis
