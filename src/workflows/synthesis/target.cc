#include "workflows/synthesis/target.h"

#include <utility>

#include "methods/synthesis/job.h"
#include "methods/synthesis/options.h"
#include "workflows/synthesis/patch_choice.h"

namespace smalti::synthesis {
namespace {

/// A CT hangs on dark against not dark, and hardly on how bright fat, fluid or a lesion is.
void emphasise(Volume& volume, const Distribution& target, const SynthesisOptions& options) {
  if (options.preset == Preset::kDefault && options.kind == OutputKind::kCt)
    compress(volume, 1.5F * target.level());
}

}  // namespace

Target::Target(Source source, const std::optional<Mask>& wanted, const SynthesisOptions& options)
    : scan(std::move(source)), registration(scan.volume, scan.head) {
  const Grid& grid = scan.volume.grid;
  const Mask& all = wanted ? *wanted : scan.head;
  box = bounding_box(all.view(), {{}, grid.size})
            .grown(radius(search_size(options.search, grid.spacing())))
            .grown(radius(patch_size(options.patch.value_or(kWidestChosenPatch), grid.spacing())))
            .clipped(grid.size);
  mask = resample(all, cropped(grid, box), {});
  matched.push_back(resample(scan.volume, mask.grid, {}, Interpolation::kNearest));
  emphasise(matched[0], scan.values, options);
  for (const Volume& other : scan.others) {
    matched.push_back(resample(other, mask.grid, {}, Interpolation::kNearest));
    multiply(matched.back(), weight_of(other, scan.head, scan));
  }
}

Volume Target::whole(const std::vector<float>& voxels, float outside) const {
  Volume volume(scan.volume.grid, outside);
  const float* next = voxels.data();
  for_each_voxel(box, [&](int x, int y, int z) { volume(x, y, z) = *next++; });
  return volume;
}

void match_intensities(Volume& volume, const Distribution& values, const Target& target,
                       const SynthesisOptions& options) {
  const Distribution& wanted = target.scan.values;
  if (options.preset == Preset::kPaper || options.kind == OutputKind::kLabels) {
    match_histogram(volume, values, wanted);
  } else {
    multiply(volume, wanted.level() / values.level());
  }
  emphasise(volume, wanted, options);
}

}  // namespace smalti::synthesis
