// The format of a prepared atlas, which docs/atlas.md describes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "smalti/synthesis.h"

namespace smalti::synthesis {

/// The names of each subject's volumes, and what the output is.
struct AtlasContents {
  std::vector<std::string> from;
  std::string to;
  OutputKind kind = OutputKind::kCt;
};

/// The same as the user gave it: any part may be empty.
struct AtlasRequest {
  std::string from;
  std::string to;
  std::optional<OutputKind> kind;
};

/// --from and --to.
OptionTable name_options(std::string& from, std::string& to);

struct Manifest {
  struct Entry {
    std::string name;
    /// Of the files that it was made from: the sources, then the output.
    std::vector<std::string> checksums;
    double moved = 0;     ///< As Pair::moved.
    double coverage = 1;  ///< As SubjectReport::coverage.
    /// With the template.
    double similarity = 0;
    /// From the common space to the subject.
    std::optional<Affine> map;
    std::optional<Affine> mirrored_map;
    /// Whether it was prepared with --aligned. A manifest may leave this out.
    bool aligned = false;
  };

  AtlasContents contents;
  /// Counts the common spaces that have been made; 0 before the first.
  int space = 0;
  /// Whether the subjects have changed since the common space was made.
  bool stale = false;
  /// In order of name, each once.
  std::vector<Entry> subjects;
};

struct PreparedPaths {
  using Path = std::filesystem::path;

  Path manifest() const { return root / "smalti-manifest.json"; }
  Path subjects() const { return root / "subjects"; }
  Path subject(const std::string& name) const { return subjects() / name; }
  Path volume(const std::string& name, const std::string& volume) const {
    return subject(name) / (volume + ".nii");
  }
  Path mask(const std::string& name) const { return subject(name) / "head-mask.nii.gz"; }
  Path pair_picture(const std::string& name) const { return subject(name) / "alignment.png"; }
  /// Whether the subject's folder has been deleted. One that cannot be looked at has not.
  bool is_gone(const std::string& name) const {
    std::error_code error;
    return !std::filesystem::exists(subject(name), error) && !error;
  }

  Path common() const { return root / ("space-" + std::to_string(space)); }
  Path template_volume() const { return common() / "template.nii"; }
  Path template_mask() const { return common() / "template-mask.nii.gz"; }
  Path space_picture(const std::string& name) const { return common() / (name + ".png"); }

  Path root;
  int space = 0;
};

/// Nothing unless the path is a prepared atlas. Throws InputError if its manifest is damaged or of
/// another version.
std::optional<Manifest> read_manifest(const std::filesystem::path& folder);

/// Replaces the folder's manifest in one step.
void write_manifest(const std::filesystem::path& folder, const Manifest& manifest);

/// Throws InputError unless the text can be both a file's name and a string in the manifest.
void check_name(const std::string& name);

/// The same for each name, and throws InputError if two are the same.
void check_names(const AtlasContents& contents);

/// The CRC-32 and the length of a volume's files.
std::string checksum(const std::filesystem::path& volume);

/// What is asked for, or else what the prepared `folder` holds, or else MR to CT. Throws InputError
/// if the first two differ, or if the kind cannot be told.
AtlasContents settle_contents(const AtlasRequest& asked, const std::optional<Manifest>& manifest,
                              const std::filesystem::path& folder);

}  // namespace smalti::synthesis
