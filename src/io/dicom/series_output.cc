#include "io/dicom/series_output.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/execution.h"
#include "io/dicom/image.h"
#include "io/file_writer.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

namespace fs = std::filesystem;

/// They sort as their numbers do.
std::string slice_name(int number) { return fmt::format("ct_{:05}.dcm", number); }

/// A slice that the user has renamed or edited is the user's.
bool is_own_slice(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  if (entry.is_symlink() || name.size() != slice_name(1).size() ||
      name != slice_name(static_cast<int>(std::strtol(&name[3], nullptr, 10)))) {
    return false;
  }
  try {
    return read_attributes(entry).text(kImplementation) == kOwnImplementation;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

SeriesOutput::SeriesOutput(const fs::path& folder, int slices, OutputFiles& outputs,
                           const std::vector<fs::path>& other_outputs)
    : outputs_(outputs) {
  outputs.make_folder(folder);
  for (int z = 0; z < slices; ++z) files_.push_back(folder / slice_name(z + 1));
  std::vector<fs::path> earlier;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    const auto is_entry = [&](const fs::path& other) {
      std::error_code missing;
      return fs::equivalent(other, entry, missing) ||
             fs::equivalent(record_beside(other), entry, missing);
    };
    if (name.starts_with('.') || name == "lost+found" ||
        std::ranges::any_of(other_outputs, is_entry)) {
      continue;
    }
    if (!is_own_slice(entry)) {
      throw InputError(fmt::format(
          "cannot write {}: it holds {}, which Smalti did not write; a DICOM series needs a new or "
          "empty folder",
          folder.string(), name));
    }
    if (name > slice_name(slices)) earlier.push_back(entry);
  }
  if (error) throw InputError(fmt::format("cannot write {}: {}", folder.string(), error.message()));
  for (const fs::path& file : files_) outputs.declare(file);
  outputs.commit_as_one(folder, earlier);
}

void SeriesOutput::stage(const CtFiles& series) {
  // In order: the first names the staging folder, by which a later job finds what a killed one
  // left.
  std::vector<fs::path> staged(files_.size());
  std::ranges::transform(files_, staged.begin(), [&](auto& file) { return outputs_.stage(file); });
  parallel_for(files_.size(), [&](std::size_t z) {
    const std::string bytes = series.encode(static_cast<int>(z));
    FileWriter file(staged[z]);
    file.write(bytes.data(), bytes.size());
    file.close();
  });
}

}  // namespace smalti::dicom
