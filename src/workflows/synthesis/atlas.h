// An atlas, whichever way it is stored: a folder of subjects, a CSV list, or a prepared folder.
#pragma once

#include <memory>

#include "workflows/synthesis/prepared.h"

namespace smalti::synthesis {

Option aligned_option(bool& field);

/// Any number of threads may call its const functions at once.
class Atlas {
 public:
  /// Finds the files, and reads no voxel. Throws InputError if a prepared atlas does not hold what
  /// is asked for.
  Atlas(const std::string& path, const AtlasRequest& request, bool aligned);

  const AtlasContents& contents() const { return contents_; }
  std::size_t size() const { return subjects_.size(); }
  const SubjectFiles& files(std::size_t subject) const { return subjects_[subject]; }
  /// Every file that no output may replace.
  std::vector<std::filesystem::path> inputs() const;
  /// The most voxels in one subject's volumes together.
  std::size_t most_voxels() const { return most_voxels_; }
  /// The checksum of the scan that a subject's first source is, or was prepared from.
  std::string fingerprint(std::size_t subject) const;
  /// The subject whose source is this scan or a copy of it, if any.
  std::optional<std::size_t> find(const std::filesystem::path& scan) const;

  std::shared_ptr<const Pair> pair(std::size_t subject) const;
  /// Prepares every pair now and keeps it, unless the atlas is prepared already.
  void keep_pairs(const Context& context);

  std::optional<Template> common_space() const;
  /// The map that lays the subject, or its mirror image, on the template, if it fits there.
  std::optional<Affine> from_template(std::size_t subject, bool mirrored) const;

 private:
  std::filesystem::path path_;
  bool aligned_;
  std::optional<Manifest> manifest_;
  AtlasContents contents_;
  std::vector<SubjectFiles> subjects_;
  std::size_t most_voxels_ = 0;
  std::vector<std::shared_ptr<const Pair>> kept_;
};

}  // namespace smalti::synthesis
