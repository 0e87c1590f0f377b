#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "core/execution.h"
#include "core/memory.h"
#include "io/output_file.h"
#include "io/work_files.h"
#include "smalti/atlas.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/atlas/clutter.h"
#include "workflows/atlas/common_space.h"
#include "workflows/atlas/leftovers.h"
#include "workflows/atlas/pictures.h"
#include "workflows/synthesis/likeness.h"
#include "workflows/synthesis/scan.h"
#include "workflows/synthesis/text.h"

namespace smalti {
namespace synthesis {
namespace {

namespace fs = std::filesystem;

/// Keeps other builds out. A folder that cannot be written to needs no lock.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder)
      : path_(folder / ".smalti-lock"), file_(open_locked(path_)) {
    if (!file_ && errno == EWOULDBLOCK)
      throw InputError(folder.string() + ": another build is writing to it");
  }
  ~FolderLock() {
    if (file_) unlink(path_.c_str());
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  fs::path path_;
  File file_;
};

/// The smallest type that changes no voxel.
VoxelType exact_type(const Volume& volume) {
  const auto fits = [](float v) { return std::abs(v) <= INT16_MAX && v == std::trunc(v); };
  return std::ranges::all_of(volume.voxels, fits) ? VoxelType::kInt16 : VoxelType::kFloat32;
}

class Builder {
 public:
  Builder(const AtlasBuild& build, const Context& context) : build_(build), context_(context) {}

  AtlasBuildReport run() {
    const Stopwatch stopwatch;
    OutputFiles folder(false, {});
    folder.make_folder(paths_.root);
    const FolderLock lock(paths_.root);
    const std::vector<SubjectFiles> subjects = open();
    forget_deleted_subjects();
    at_once_ = std::min<std::size_t>(thread_count(context_), subjects.size());

    std::vector<std::string> failures(subjects.size());
    Progress progress(context_, "preparing subjects", subjects.size());
    parallel_for(subjects.size(), [&](std::size_t i) {
      try {
        add(subjects[i]);
      } catch (const InputError& error) {
        const std::string& name = subjects[i].name;
        failures[i] = fmt::format("subject {} is left {}: {}", name,
                                  held_entry(name) ? "as it was" : "out", error.what());
      }
      progress.advance();
    });
    std::erase(failures, "");

    if (manifest_.stale || template_is_damaged()) {
      remove_leftovers(paths_, manifest_);
      if (manifest_.subjects.empty()) {
        manifest_.space = 0;
      } else {
        manifest_ = make_common_space(paths_.root, manifest_, context_);
      }
      write_manifest(paths_.root, manifest_);
    }
    paths_.space = manifest_.space;
    remove_leftovers(paths_, manifest_);
    AtlasBuildReport report = describe();
    report.failures = std::move(failures);
    report.seconds = stopwatch.seconds();
    return report;
  }

 private:
  /// Reads the manifest, if there is one, and returns the subjects that are offered.
  std::vector<SubjectFiles> open() {
    const std::optional<Manifest> found = read_manifest(paths_.root);
    if (found) {
      manifest_ = *found;
      paths_.space = manifest_.space;
    } else if (!visible_entries(paths_.root).empty()) {
      throw InputError(build_.output + ": it is neither empty nor a prepared atlas");
    }
    const AtlasContents& contents = manifest_.contents =
        settle_contents({build_.from, build_.to, build_.kind}, found, paths_.root);
    check_names(contents);
    if (std::error_code error; found && fs::equivalent(build_.subjects, paths_.root, error))
      return {};
    if (read_manifest(build_.subjects)) {
      throw InputError(build_.subjects + ": it is prepared already; give the original scans");
    }
    std::vector<SubjectFiles> subjects =
        list_atlas(build_.subjects, contents.from, contents.to, paths_.root);
    for (const SubjectFiles& subject : subjects) check_name(subject.name);
    return subjects;
  }

  void forget_deleted_subjects() {
    const auto gone = [&](const Manifest::Entry& entry) { return paths_.is_gone(entry.name); };
    for (const Manifest::Entry& entry : manifest_.subjects) {
      if (gone(entry)) remove_space_pictures(paths_, entry.name);
    }
    if (std::erase_if(manifest_.subjects, gone) == 0) return;
    manifest_.stale = true;
    write_manifest(paths_.root, manifest_);
  }

  bool template_is_damaged() const {
    if (manifest_.space == 0) return !manifest_.subjects.empty();
    try {
      read_template(paths_);
      return false;
    } catch (const InputError&) {
      return true;
    }
  }

  auto place_of(const std::string& name) {
    return std::ranges::lower_bound(manifest_.subjects, name, {}, &Manifest::Entry::name);
  }

  std::optional<Manifest::Entry> held_entry(const std::string& name) {
    const std::lock_guard lock(mutex_);
    const auto at = place_of(name);
    if (at == manifest_.subjects.end() || at->name != name) return std::nullopt;
    return *at;
  }

  /// Whether a subject that the atlas holds is to be prepared again, as only --force allows. Throws
  /// InputError if it needs that and may not have it.
  bool is_due(const Manifest::Entry& held, const Manifest::Entry& offered) {
    if (held.checksums != offered.checksums) {
      if (build_.force) return true;
      throw InputError("the atlas has other scans under that name; --force replaces them");
    }
    // Giving --aligned for one subject that failed without it is no reason to fail on the others.
    if (offered.aligned ? held.moved > 0 : held.aligned) {
      if (build_.force) return true;
      const std::lock_guard lock(mutex_);
      otherwise_aligned_.insert(held.name);
    }
    try {
      read_prepared_pair(paths_, manifest_.contents, held.name);
      return false;
    } catch (const InputError&) {
      if (build_.force) return true;
      throw;
    }
  }

  void add(const SubjectFiles& files) {
    Manifest::Entry entry{.name = files.name, .aligned = build_.aligned};
    std::vector<fs::path> inputs;
    for (const fs::path& volume : files.volumes()) {
      entry.checksums.push_back(checksum(volume));
      std::ranges::copy(volume_files(volume), std::back_inserter(inputs));
    }
    const std::optional<Manifest::Entry> held = held_entry(files.name);
    if (held && !is_due(*held, entry)) return;
    require_memory(static_cast<double>(4 * files.voxels() * sizeof(float) * at_once_),
                   "preparing it, with this many --threads,");

    const AtlasContents& contents = manifest_.contents;
    Pair pair =
        read_pair(files, contents.kind, build_.aligned ? Pairing::kNever : Pairing::kAlways);
    if (pair.failure) {
      throw InputError(*pair.failure + "; if their headers are right, give --aligned");
    }
    entry.moved = pair.moved;
    entry.coverage = share_within(pair.source.head, coverage(pair));
    const Volume cleaned = contents.kind == OutputKind::kCt ? without_clutter(pair) : Volume();
    const Volume& output = cleaned.voxels.empty() ? pair.output : cleaned;
    throw_if_cancelled(context_);

    start_manifest();
    OutputFiles outputs(true, inputs);
    outputs.make_folder(paths_.subject(files.name));
    const auto write = [&](const std::string& name, const Volume& volume) {
      write_volume(staged(outputs, paths_.volume(files.name, name)), volume, exact_type(volume));
    };
    write(contents.from[0], pair.source.volume);
    for (std::size_t i = 1; i < contents.from.size(); ++i)
      write(contents.from[i], pair.source.others[i - 1]);
    write(contents.to, output);
    write_mask(staged(outputs, paths_.mask(files.name)), pair.source.head);
    draw_pair(staged(outputs, paths_.pair_picture(files.name)), pair, output, contents);

    const std::lock_guard lock(mutex_);
    manifest_.stale = true;
    if (held) {
      // The manifest never names a subject whose files are half old and half new.
      manifest_.subjects.erase(place_of(files.name));
      write_manifest(paths_.root, manifest_);
    }
    outputs.commit();
    manifest_.subjects.insert(place_of(files.name), entry);
    write_manifest(paths_.root, manifest_);
    added_.insert(files.name);
  }

  /// Before any other file, so that the next build knows the folder for one of its own.
  void start_manifest() {
    const std::lock_guard lock(mutex_);
    if (!fs::exists(paths_.manifest())) write_manifest(paths_.root, manifest_);
  }

  AtlasBuildReport describe() const {
    AtlasBuildReport report;
    if (manifest_.space > 0) report.space_folder = paths_.common();
    std::map<std::string, std::string> by_checksum;
    for (const Manifest::Entry& entry : manifest_.subjects) {
      report.subjects.push_back({entry.name, added_.contains(entry.name), entry.moved,
                                 entry.coverage,
                                 entry.map ? std::optional(entry.similarity) : std::nullopt});
      if (!entry.map) {
        report.warnings.push_back(
            fmt::format("subject {} does not fit the template, so each target is registered to it "
                        "separately; see {}",
                        entry.name, paths_.space_picture(entry.name).string()));
      }
      if (auto warning = coverage_warning(entry.name, entry.coverage, manifest_.contents))
        report.warnings.push_back(std::move(*warning));
      if (const auto [first, is_new] = by_checksum.emplace(entry.checksums[0], entry.name);
          !is_new) {
        report.warnings.push_back(
            fmt::format("subjects {} and {} are the same scan", first->second, entry.name));
      }
    }
    if (!otherwise_aligned_.empty()) {
      report.warnings.push_back(
          fmt::format("these stay as they were prepared, {} --aligned, unless --force is given: {}",
                      build_.aligned ? "without" : "with", fmt::join(otherwise_aligned_, ", ")));
    }
    for (const fs::path& folder : unlisted_folders(paths_, manifest_)) {
      report.warnings.push_back(fmt::format(
          "{} is not in the manifest, so it does not vote; add it from its scans, or delete it",
          folder.string()));
    }
    return report;
  }

  const AtlasBuild& build_;
  const Context& context_;
  PreparedPaths paths_{build_.output};
  std::size_t at_once_ = 1;
  std::mutex mutex_;  // For what follows, while subjects are being added.
  Manifest manifest_;
  std::set<std::string> added_;
  std::set<std::string> otherwise_aligned_;
};

}  // namespace
}  // namespace synthesis

AtlasBuildReport build_atlas(const AtlasBuild& build, const Context& context) {
  if (build.subjects.empty() || build.output.empty()) {
    throw InputError("the subjects and an output folder are needed");
  }
  AtlasBuildReport report;
  run_on_processor("building an atlas", context,
                   [&] { report = synthesis::Builder(build, context).run(); });
  return report;
}

}  // namespace smalti
