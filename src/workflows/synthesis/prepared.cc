#include "workflows/synthesis/prepared.h"

#include <fmt/format.h>

#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {
namespace {

template <class Read>
auto from_subject(const PreparedPaths& paths, const std::string& subject, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}\nPrepare subject {} again from its scans, with 'smalti atlas build "
                    "--force', or delete {}",
                    error.what(), subject, paths.subject(subject).string()));
  }
}

}  // namespace

Template read_template(const PreparedPaths& paths) try {
  Volume volume = read_volume(paths.template_volume());
  Mask head = read_mask(paths.template_mask(), volume.grid);
  return {std::move(volume), std::move(head)};
} catch (const InputError& error) {
  throw InputError(fmt::format("{0}\n'smalti atlas build {1} -o {1}' makes the template again",
                               error.what(), paths.root.string()));
}

Mask read_prepared_head(const PreparedPaths& paths, const AtlasContents& contents,
                        const std::string& subject) {
  return from_subject(paths, subject, [&] {
    return read_mask(paths.mask(subject), read_grid(paths.volume(subject, contents.from[0])));
  });
}

Source read_prepared_source(const PreparedPaths& paths, const AtlasContents& contents,
                            const std::string& subject) {
  Mask head = read_prepared_head(paths, contents, subject);
  return from_subject(paths, subject, [&] {
    const auto read = [&](const std::string& name) {
      const std::filesystem::path path = paths.volume(subject, name);
      Volume volume = read_volume(path);
      if (!same_grid(volume.grid, head.grid))
        throw InputError(path.string() + ": it has been changed since the atlas was built");
      return volume;
    };
    Volume volume = read(contents.from[0]);
    Distribution values(volume, head);
    const bool is_ct = in_hounsfield_units(volume);
    std::vector<Volume> others;
    for (const std::string& name : std::span(contents.from).subspan(1))
      others.push_back(read(name));
    return Source{std::move(volume), std::move(head), std::move(values), is_ct, std::move(others)};
  });
}

Pair read_prepared_pair(const PreparedPaths& paths, const AtlasContents& contents,
                        const std::string& subject) {
  const auto output = [&] { return read_volume(paths.volume(subject, contents.to)); };
  return {read_prepared_source(paths, contents, subject), from_subject(paths, subject, output)};
}

SubjectFiles prepared_files(const PreparedPaths& paths, const AtlasContents& contents,
                            const std::string& subject) {
  SubjectFiles files{subject, {}, paths.volume(subject, contents.to)};
  for (const std::string& name : contents.from)
    files.sources.push_back(paths.volume(subject, name));
  from_subject(paths, subject, [&] { return files.voxels(); });
  return files;
}

}  // namespace smalti::synthesis
