// Patch-based synthesis: one image of a subject from another, given an atlas of aligned pairs.
//
// For a voxel x of the target, an atlas i and a voxel y in the search window round x, d(x, i, y) is
// the mean squared difference between the target's patch at x and source i's patch at y. Volumes
// are extended by repeating their edge voxels.
//
// Preset::kPaper (Alcaín Ballesteros, PhD thesis, Eq. 3.68-3.70): the weight is
// exp(-d / (2 beta sigma^2)), and the result at x is the weighted mean of the outputs at y. A voxel
// whose weights sum to less than 2.2e-16 has no match, and takes the median of its neighbours.
//
// Preset::kDefault: the weight is exp(-4 d / (beta m)), where m is the least d at x, and the
// weights at x are scaled to sum to 1. Each match votes with its whole output patch, and the
// result at a voxel is the mean of the votes of the patches that cover it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "smalti/context.h"
#include "smalti/options.h"
#include "smalti/volume.h"

namespace smalti {

/// The size of a patch or of a search window, in voxels. Each size is odd.
struct Window {
  /// This size along the finest axis, and about the same millimetres along the others.
  Window(int finest) : size{finest, finest, finest}, follows_spacing(true) {}
  /// Exactly these sizes.
  Window(int x, int y, int z) : size{x, y, z}, follows_spacing(false) {}

  Extent size;
  bool follows_spacing;
};

/// What the atlas outputs are. Labels are voted on; the others are averaged.
enum class OutputKind { kCt, kMr, kLabels };

struct SynthesisOptions {
  Preset preset = Preset::kDefault;
  std::optional<OutputKind> kind;  ///< Averaged when not set.
  std::optional<Window> search;    ///< 9 when not set, unless synthesize_files() knows better.
  std::optional<Window> patch;     ///< Likewise 3.
  std::optional<double> sigma;     ///< For Preset::kPaper. Estimated from the target when not set.
  double beta = 1;
};

OptionTable option_table(SynthesisOptions& options);

/// A further image of the target and of each atlas. Its squared differences add to the first's, so
/// its scale is its weight.
struct Contrast {
  VolumeView target;
  std::vector<VolumeView> sources;
};

/// Volumes of one size, aligned with each other, whose sources share the target's intensity scale.
struct SynthesisInput {
  VolumeView target;
  std::vector<VolumeView> sources;
  std::vector<VolumeView> outputs;
  MaskView mask;         ///< The voxels to synthesise; all of them when it has no data.
  float background = 0;  ///< The result outside the mask.
  Point spacing{1, 1, 1};
  /// For the default preset's labels, where registration has left their outlines rough: votes are
  /// blurred by 0.6 voxels, and those for label 0 count 0.8, unless a label has 90% of them.
  bool soft_labels = false;
  bool want_uncertainty = false;
  bool want_probabilities = false;  ///< For labels.
  /// For the default preset on the processor.
  std::vector<Contrast> more_contrasts;
};

struct SynthesisSummary {
  Extent search{};
  Extent patch{};
  std::optional<double> sigma;
  std::size_t voxels = 0;     ///< In the mask.
  std::size_t unmatched = 0;  ///< Of those, the ones filled from their neighbours.
  double comparisons = 0;     ///< Voxels x atlases x voxels of the search window.
  double seconds = 0;
  std::string device;
  std::optional<double> kernel_seconds;  ///< On a GPU: the time without transfers.
};

struct SynthesisResult {
  std::vector<float> voxels;
  /// The standard deviation of the votes; for labels, the share that went to other labels.
  std::vector<float> uncertainty;
  std::vector<int> labels;                        ///< Every label, ascending.
  std::vector<std::vector<float>> probabilities;  ///< One volume for each of `labels`.
  SynthesisSummary summary;
};

/// Masks, corrects, scales and registers nothing. Throws InputError for bad options, sizes that
/// differ, voxels that are not finite, or labels that are not whole numbers.
SynthesisResult synthesize(const SynthesisInput& input, const SynthesisOptions& options = {},
                           const Context& context = {});

/// For each of the ascending `counts`, gives take() the result of that many atlases from the front,
/// with no summary. It needs Preset::kPaper, whose sums add up, so that each atlas is matched once.
void synthesize_by_count(const SynthesisInput& input, std::span<const std::size_t> counts,
                         const std::function<void(SynthesisResult)>& take,
                         const SynthesisOptions& options, const Context& context = {});

}  // namespace smalti
