#include "workflows/synthesis/atlas.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/execution.h"
#include "core/memory.h"
#include "core/option_types.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"

namespace smalti::synthesis {

namespace fs = std::filesystem;

namespace {

std::vector<SubjectFiles> list_prepared(const std::string& path, const Manifest& manifest) {
  if (manifest.subjects.empty())
    throw InputError(path + ": the atlas is empty; run 'smalti atlas build' again");
  const PreparedPaths paths{path};
  std::vector<SubjectFiles> subjects;
  for (const Manifest::Entry& entry : manifest.subjects) {
    if (paths.is_gone(entry.name)) {
      throw InputError(
          fmt::format("{0}: subject {1} is gone; 'smalti atlas build {0} -o {0}' takes "
                      "it out of the template too",
                      path, entry.name));
    }
    subjects.push_back(prepared_files(paths, manifest.contents, entry.name));
  }
  return subjects;
}

}  // namespace

Option aligned_option(bool& field) {
  return flag_option("aligned", "Trust the headers' alignment, and register nothing", field);
}

Atlas::Atlas(const std::string& path, const AtlasRequest& request, bool aligned)
    : path_(path),
      aligned_(aligned),
      manifest_(read_manifest(path_)),
      contents_(settle_contents(request, manifest_, path_)) {
  subjects_ =
      manifest_ ? list_prepared(path, *manifest_) : list_atlas(path_, contents_.from, contents_.to);
  for (const SubjectFiles& subject : subjects_)
    most_voxels_ = std::max(most_voxels_, subject.voxels());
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

std::string Atlas::fingerprint(std::size_t subject) const {
  return manifest_ ? manifest_->subjects[subject].checksums[0]
                   : checksum(subjects_[subject].sources[0]);
}

std::optional<std::size_t> Atlas::find(const fs::path& scan) const {
  const std::string sum = checksum(scan);
  for (std::size_t i = 0; i < size(); ++i) {
    std::error_code not_a_file;
    if (fingerprint(i) == sum || fs::equivalent(scan, subjects_[i].sources[0], not_a_file))
      return i;
  }
  return std::nullopt;
}

std::shared_ptr<const Pair> Atlas::pair(std::size_t subject) const {
  if (!kept_.empty()) return kept_[subject];
  const SubjectFiles& files = subjects_[subject];
  return std::make_shared<Pair>(
      manifest_
          ? read_prepared_pair({path_}, contents_, files.name)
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
  return read_template({path_, manifest_->space});
}

std::optional<Affine> Atlas::from_template(std::size_t subject, bool mirrored) const {
  if (!manifest_) return std::nullopt;
  const Manifest::Entry& entry = manifest_->subjects[subject];
  return mirrored ? entry.mirrored_map : entry.map;
}

}  // namespace smalti::synthesis
