#include "workflows/synthesis/atlas.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/execution.h"
#include "core/memory.h"
#include "core/option_types.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {

namespace fs = std::filesystem;

Option aligned_option(bool& field) {
  return flag_option("aligned", "Trust the headers' alignment, and register nothing", field);
}

Atlas::Atlas(const std::string& path, const AtlasRequest& request, bool aligned)
    : path_(path),
      aligned_(aligned),
      manifest_(read_manifest(path_)),
      contents_(settle_contents(request, manifest_, path_)) {
  if (!manifest_) {
    subjects_ = list_atlas(path_, contents_.from, contents_.to);
    return;
  }
  const PreparedPaths paths{path_};
  for (const Manifest::Entry& entry : manifest_->subjects) {
    if (!fs::exists(paths.subject(entry.name))) {
      throw InputError(
          fmt::format("{0}: subject {1} is gone; 'smalti atlas build {0} -o {0}' takes "
                      "it out of the template too",
                      path, entry.name));
    }
    SubjectFiles& files = subjects_.emplace_back(entry.name);
    for (const std::string& name : contents_.from)
      files.sources.push_back(paths.volume(entry.name, name));
    files.output = paths.volume(entry.name, contents_.to);
  }
  if (subjects_.empty()) {
    throw InputError(path + ": the atlas is empty; run 'smalti atlas build' again");
  }
}

std::vector<fs::path> Atlas::inputs() const {
  std::vector<fs::path> paths{path_};
  if (manifest_) {
    const PreparedPaths prepared{path_, manifest_->space};
    paths = {prepared.manifest(), prepared.template_volume(), prepared.template_mask()};
    for (const SubjectFiles& subject : subjects_) paths.push_back(prepared.mask(subject.name));
  }
  for (const SubjectFiles& subject : subjects_) {
    for (const fs::path& volume : subject.volumes())
      std::ranges::copy(volume_files(volume), std::back_inserter(paths));
  }
  return paths;
}

std::size_t Atlas::most_voxels() const {
  std::size_t most = 0;
  for (const SubjectFiles& subject : subjects_) {
    std::size_t voxels = 0;
    for (const fs::path& volume : subject.volumes()) voxels += voxel_count(read_grid(volume).size);
    most = std::max(most, voxels);
  }
  return most;
}

std::optional<std::size_t> Atlas::find(const fs::path& scan) const {
  const std::string sum = manifest_ ? checksum(scan) : "";
  for (std::size_t i = 0; i < size(); ++i) {
    std::error_code not_a_file;
    if (fs::equivalent(without_series(scan), without_series(subjects_[i].sources[0]), not_a_file) ||
        (manifest_ && manifest_->subjects[i].checksums[0] == sum)) {
      return i;
    }
  }
  return std::nullopt;
}

std::shared_ptr<const Pair> Atlas::pair(std::size_t subject) const {
  if (!kept_.empty()) return kept_[subject];
  const SubjectFiles& files = subjects_[subject];
  return std::make_shared<Pair>(
      manifest_
          ? Pair{read_prepared_source({path_}, contents_, files.name), read_volume(files.output)}
          : read_pair(files, contents_.kind, aligned_ ? Pairing::kNever : Pairing::kIfGridsDiffer));
}

void Atlas::keep_pairs(const Context& context) {
  if (manifest_) return;
  require_memory(static_cast<double>(size() * most_voxels() * (sizeof(float) + 1)),
                 "without 'smalti atlas build' first, " + path_.string());
  std::vector<std::shared_ptr<const Pair>> pairs(size());
  Progress progress(context, "preparing scans", size());
  parallel_for(size(), [&](std::size_t i) {
    pairs[i] = pair(i);
    progress.advance();
  });
  kept_ = std::move(pairs);
}

std::optional<Template> Atlas::common_space() const {
  if (!manifest_ || manifest_->space == 0) return std::nullopt;
  const PreparedPaths paths{path_, manifest_->space};
  Volume volume = read_volume(paths.template_volume());
  Mask head = read_mask(paths.template_mask(), volume.grid);
  return Template{std::move(volume), std::move(head)};
}

std::optional<Affine> Atlas::from_template(std::size_t subject, bool mirrored) const {
  if (!manifest_) return std::nullopt;
  const Manifest::Entry& entry = manifest_->subjects[subject];
  return mirrored ? entry.mirrored_map : entry.map;
}

Source read_prepared_source(const PreparedPaths& paths, const AtlasContents& contents,
                            const std::string& subject) {
  Volume volume = read_volume(paths.volume(subject, contents.from[0]));
  Mask head = read_mask(paths.mask(subject), volume.grid);
  Distribution values(volume, head);
  const bool is_ct = in_hounsfield_units(volume);
  Source source{std::move(volume), std::move(head), std::move(values), is_ct};
  for (const std::string& name : std::span(contents.from).subspan(1)) {
    const fs::path path = paths.volume(subject, name);
    if (!same_grid(source.others.emplace_back(read_volume(path)).grid, source.volume.grid)) {
      throw InputError(path.string() + ": it has been changed since the atlas was built");
    }
  }
  return source;
}

}  // namespace smalti::synthesis
