#include "workflows/atlas/common_space.h"

#include <algorithm>
#include <functional>

#include "core/execution.h"
#include "io/output_file.h"
#include "smalti/volume_file.h"
#include "workflows/atlas/pictures.h"
#include "workflows/prepare/filters.h"
#include "workflows/prepare/pyramid.h"
#include "workflows/synthesis/aligner.h"
#include "workflows/synthesis/scan.h"
#include "workflows/synthesis/text.h"

namespace smalti::synthesis {
namespace {

/// More subjects than this hardly change the mean.
constexpr std::size_t kMostInTemplate = 24;
constexpr std::size_t kMostReferences = 3;

/// The subjects' first contrasts, by their place in the manifest.
class Reader {
 public:
  Reader(const PreparedPaths& paths, const Manifest& manifest)
      : paths_(paths), manifest_(manifest), first_only_{{manifest.contents.from[0]}} {}

  Source operator()(std::size_t i) const {
    return read_prepared_source(paths_, first_only_, manifest_.subjects[i].name);
  }
  Mask head(std::size_t i) const {
    return read_prepared_head(paths_, first_only_, manifest_.subjects[i].name);
  }

 private:
  const PreparedPaths& paths_;
  const Manifest& manifest_;
  AtlasContents first_only_;
};

/// One subject's part in the template.
struct Share {
  Volume values;
  Mask head;
  Mask covered;
};

/// The subjects that can be aligned with the reference, on its grid at registration's resolution.
std::vector<Share> shares_on(const Source& reference, std::span<const std::size_t> members,
                             const Reader& read, const Context& context) {
  const RegistrationTarget fixed(reference.volume, reference.head);
  const double spacing = resolution(shape_of(reference.head).radius, kFine);
  const Grid grid = shrunk(reference.head, spacing).grid;
  const auto share_of = [&](const Source& source, const Registration& fit) {
    Share share{laid(shrunk(source.volume, spacing), grid, fit, Interpolation::kLinear), Mask(grid),
                field_of(source.volume.grid, grid, fit.to_moving)};
    multiply(share.values, 1 / source.values.level());
    const Volume head = laid(shrunk(source.head, spacing), grid, fit, Interpolation::kLinear);
    std::ranges::transform(head.voxels, share.head.voxels.begin(),
                           [](float v) { return v > 0.5F; });
    return share;
  };
  std::vector<Share> shares(members.size());
  Progress progress(context, "making the template", members.size());
  parallel_for(members.size(), [&](std::size_t i) {
    const Source source = read(members[i]);
    const Registration fit = fixed.align(source.volume, source.head, Model::kWarped);
    if (!fit.failure) shares[i] = share_of(source, fit);
    progress.advance();
  });
  std::erase_if(shares, [](const Share& share) { return share.values.voxels.empty(); });
  shares.push_back(share_of(reference, {}));
  return shares;
}

Template mean_of(std::span<const Share> shares) {
  const Grid& grid = shares[0].values.grid;
  Template mean{Volume(grid), Mask(grid)};
  for (std::size_t i = 0; i < mean.head.voxels.size(); ++i) {
    float sum = 0;
    int count = 0;
    int inside = 0;
    for (const Share& share : shares) {
      if (share.covered.voxels[i] == 0) continue;
      sum += share.values.voxels[i];
      inside += share.head.voxels[i];
      ++count;
    }
    mean.volume.voxels[i] = sum / static_cast<float>(std::max(count, 1));
    mean.head.voxels[i] = 2 * inside > count;
  }
  mean.volume.grid.space = mean.head.grid.space = Space::kTemplate;
  return mean;
}

/// The scan that shows the most head is the reference, unless most of the others are unlike it.
Template make_template(std::size_t subjects, const Reader& read, const Context& context) {
  std::vector<std::size_t> members(std::min(subjects, kMostInTemplate));
  std::vector<double> volumes(subjects);
  parallel_for(members.size(), [&](std::size_t i) {
    members[i] = i * subjects / members.size();
    volumes[members[i]] = shape_of(read.head(members[i])).volume;
  });
  std::ranges::stable_sort(members, std::greater(), [&](std::size_t i) { return volumes[i]; });
  std::vector<Share> most;
  for (std::size_t i = 0; i < std::min(members.size(), kMostReferences); ++i) {
    std::vector<std::size_t> others = members;
    std::erase(others, members[i]);
    std::vector<Share> shares = shares_on(read(members[i]), others, read, context);
    if (shares.size() > most.size()) most = std::move(shares);
    if (2 * most.size() > members.size()) break;
  }
  return mean_of(most);
}

}  // namespace

Manifest make_common_space(const std::filesystem::path& folder, Manifest manifest,
                           const Context& context) {
  const PreparedPaths paths{folder, ++manifest.space};
  const Reader read(paths, manifest);
  const Template common = make_template(manifest.subjects.size(), read, context);

  OutputFiles outputs(true, {});
  outputs.make_folder(paths.common());
  write_volume(staged(outputs, paths.template_volume()), common.volume);
  write_mask(staged(outputs, paths.template_mask()), common.head);
  const RegistrationTarget fixed(common.volume, common.head);
  Progress progress(context, "registering to the template", manifest.subjects.size());
  parallel_for(manifest.subjects.size(), [&](std::size_t i) {
    Manifest::Entry& entry = manifest.subjects[i];
    const Source source = read(i);
    const MovingImage moving = fixed.prepare(source.volume, source.head);
    const Registration fit = align_source(fixed, moving, Model::kAffine, false);
    draw_in_common_space(staged(outputs, paths.space_picture(entry.name)), common, source, fit);
    entry.similarity = fit.similarity;
    entry.map = entry.mirrored_map = std::nullopt;
    if (!fit.failure) entry.map = fit.to_moving;
    if (manifest.contents.kind != OutputKind::kLabels) {
      const Registration mirrored = align_source(fixed, moving, Model::kAffine, true);
      if (!mirrored.failure) entry.mirrored_map = mirrored.to_moving;
    }
    progress.advance();
  });
  outputs.commit();
  manifest.stale = false;
  return manifest;
}

}  // namespace smalti::synthesis
