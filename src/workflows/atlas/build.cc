#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "core/execution.h"
#include "core/memory.h"
#include "io/output_file.h"
#include "smalti/atlas.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/atlas/clutter.h"
#include "workflows/atlas/common_space.h"
#include "workflows/atlas/pictures.h"
#include "workflows/synthesis/likeness.h"
#include "workflows/synthesis/scan.h"
#include "workflows/synthesis/text.h"

namespace smalti {
namespace synthesis {
namespace {

namespace fs = std::filesystem;

/// Held until the file is closed, or the process dies.
File lock_folder(const fs::path& folder) {
  File file(std::fopen(folder.c_str(), "re"));
  if (!file) fail_to_write(folder, errno);
  if (flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(folder.string() + ": another build is writing to it");
  }
  return file;
}

bool is_staging(const fs::path& path) { return path.filename().string().starts_with(".smalti-"); }

void check_names(const AtlasContents& contents) {
  std::set<std::string> names(contents.from.begin(), contents.from.end());
  names.insert(contents.to);
  if (names.size() <= contents.from.size()) throw InputError("--from and --to repeat a name");
  std::ranges::for_each(names, check_name);
}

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
    const File lock = lock_folder(paths_.root);
    const std::vector<SubjectFiles> subjects = open();
    forget_deleted_subjects();

    std::vector<std::string> failures(subjects.size());
    Progress progress(context_, "preparing subjects", subjects.size());
    parallel_for(subjects.size(), [&](std::size_t i) {
      try {
        add(subjects[i]);
      } catch (const InputError& error) {
        failures[i] = fmt::format("subject {} is left out: {}", subjects[i].name, error.what());
      }
      progress.advance();
    });
    std::erase(failures, "");

    if (manifest_.stale) {
      if (manifest_.subjects.empty()) {
        manifest_.space = 0;
      } else {
        manifest_ = make_common_space(paths_.root, manifest_, context_);
      }
      write_manifest(paths_.root, manifest_);
    }
    paths_.space = manifest_.space;
    remove_leftovers();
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
    } else if (!std::ranges::all_of(fs::directory_iterator(paths_.root), is_staging)) {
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
    const auto gone = [&](const Manifest::Entry& entry) {
      return !fs::exists(paths_.subject(entry.name));
    };
    if (std::erase_if(manifest_.subjects, gone) == 0) return;
    manifest_.stale = true;
    write_manifest(paths_.root, manifest_);
  }

  auto place_of(const std::string& name) {
    return std::ranges::lower_bound(manifest_.subjects, name, {}, &Manifest::Entry::name);
  }

  /// The checksums that the subject was prepared with; none if it was not.
  std::vector<std::string> held_checksums(const std::string& name) {
    const std::lock_guard lock(mutex_);
    const auto at = place_of(name);
    return at != manifest_.subjects.end() && at->name == name ? at->checksums
                                                              : std::vector<std::string>();
  }

  void add(const SubjectFiles& files) {
    Manifest::Entry entry{files.name};
    std::vector<fs::path> inputs;
    std::size_t voxels = 0;
    for (const fs::path& volume : files.volumes()) {
      entry.checksums.push_back(checksum(volume));
      std::ranges::copy(volume_files(volume), std::back_inserter(inputs));
      voxels += voxel_count(read_grid(volume).size);
    }
    const std::vector<std::string> held = held_checksums(files.name);
    if (held == entry.checksums) return;
    if (!held.empty() && !build_.force) {
      throw InputError("the atlas has other scans under that name; --force replaces them");
    }
    require_memory(static_cast<double>(4 * voxels * sizeof(float) * thread_count(context_)),
                   "preparing it, with this many --threads,");

    const AtlasContents& contents = manifest_.contents;
    Pair pair =
        read_pair(files, contents.kind, build_.aligned ? Pairing::kNever : Pairing::kAlways);
    if (pair.failure) {
      throw InputError(*pair.failure + "; if their headers are right, give --aligned");
    }
    entry.moved = pair.moved;
    entry.coverage = share_within(pair.source.head, coverage(pair));
    const Volume output = contents.kind == OutputKind::kCt ? without_clutter(pair) : pair.output;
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
    if (!held.empty()) {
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

  /// Earlier spaces, and what a killed build had staged.
  void remove_leftovers() const {
    std::vector<fs::path> leftovers;
    for (fs::recursive_directory_iterator at(paths_.root), end; at != end; ++at) {
      const fs::path& path = at->path();
      const std::string name = path.filename();
      const bool is_space = at.depth() == 0 && name.starts_with("space-") &&
                            name.find_first_not_of("0123456789", 6) == std::string::npos;
      // A result that is being written at the top is another job's.
      if ((at.depth() > 0 && is_staging(path)) || (is_space && name != paths_.common().filename()))
        leftovers.push_back(path);
    }
    for (const fs::path& path : leftovers) fs::remove_all(path);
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
    return report;
  }

  const AtlasBuild& build_;
  const Context& context_;
  PreparedPaths paths_{build_.output};
  std::mutex mutex_;  // For what follows, while subjects are being added.
  Manifest manifest_;
  std::set<std::string> added_;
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
