#include "io/dicom/series.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/execution.h"
#include "core/memory.h"
#include "io/dicom/pixels.h"
#include "io/dicom/stacks.h"
#include "io/volume/storage.h"
#include "io/volume/text.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 200'000;

/// In order of name, without what file managers and archivers leave behind. Links to folders are
/// not followed.
std::vector<fs::path> list_files(const fs::path& folder, bool with_subfolders) try {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    const bool hidden =
        name.starts_with('.') || name == "__MACOSX" || name == "@eaDir" || name == "lost+found";
    if (hidden || !with_subfolders) entry.disable_recursion_pending();
    // A link that leads nowhere may be a slice that was never fetched.
    if (!hidden && (entry->is_regular_file() || !entry->exists())) files.push_back(entry->path());
    if (files.size() > kMostFiles) {
      throw InputError(fmt::format("it holds more than {} files", kMostFiles));
    }
  }
  std::ranges::sort(files, {}, &fs::path::native);
  return files;
} catch (const fs::filesystem_error& error) {
  throw InputError(error.what());
}

/// The same for files that differ only in their numbers.
fs::path without_digits(const fs::path& path) {
  std::string name = path.filename();
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return path.parent_path() / name;
}

[[noreturn]] void refuse(const fs::path& file, const fs::path& folder, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", file.lexically_proximate(folder).string(), cause));
}

Volume evenly_spaced(const Volume& stored, const Geometry& geometry) {
  Volume volume = zeroed_volume(geometry.grid);
  const std::vector<double>& places = geometry.places;
  const std::size_t area = voxel_count({volume.grid.size[0], volume.grid.size[1], 1});
  parallel_for(volume.grid.size[2], [&](std::size_t z) {
    const auto place = static_cast<double>(z);
    const auto above = std::upper_bound(places.begin() + 1, places.end() - 1, place);
    const auto weight = static_cast<float>((place - above[-1]) / (above[0] - above[-1]));
    const float* const high = &stored.voxels[(above - places.begin()) * area];
    std::transform(high - area, high, high, &volume.voxels[z * area],
                   [=](float a, float b) { return a + weight * (b - a); });
  });
  return volume;
}

}  // namespace

bool has_dicom_extension(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".dcm" || extension == ".ima";
}

std::vector<Slice> Series::read_headers(const std::vector<fs::path>& paths) const {
  std::vector<std::optional<std::vector<Slice>>> found(paths.size());
  std::vector<std::string> errors(paths.size());
  parallel_for(paths.size(), [&](std::size_t i) {
    try {
      found[i] = read_slices(paths[i]);
    } catch (const InputError& error) {
      errors[i] = error.what();
    }
  });
  std::vector<Slice> slices;
  std::set<fs::path> patterns;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!errors[i].empty()) refuse(paths[i], folder_, errors[i]);
    std::optional<std::vector<Slice>>& own = found[i];
    if (!own || own->empty()) continue;
    patterns.insert(without_digits(paths[i]));
    std::ranges::move(*own, std::back_inserter(slices));
  }
  // The first or the last slice of a series would otherwise go missing unnoticed.
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!found[i] &&
        (has_dicom_extension(paths[i]) || patterns.contains(without_digits(paths[i])))) {
      refuse(paths[i], folder_, "it is named as a slice is, but is empty, cut short or not DICOM");
    }
  }
  if (slices.empty()) throw InputError("it holds no DICOM images");
  return slices;
}

Series::Series(const fs::path& path, std::string_view choice) {
  std::vector<Slice> slices;
  if (fs::is_directory(path)) {
    folder_ = path;
    slices = read_headers(list_files(folder_, true));
  } else {
    // A link to one slice stands for the series beside the slice itself.
    const fs::path file = fs::canonical(path);
    folder_ = file.parent_path();
    slices = read_headers({file});
    if (const std::shared_ptr<const Image> own = slices.front().image;
        own->frames == 1 && !own->series.empty()) {
      slices = read_headers(list_files(folder_, false));
      std::erase_if(slices, [&](const Slice& slice) { return slice.image->series != own->series; });
      if (slices.empty()) throw InputError("it is a hidden file");
    }
  }
  slices_ = choose_stack(sort_into_stacks(std::move(slices)), choice).slices;
  geometry_ = find_geometry(slices_);
}

std::vector<fs::path> Series::files() const {
  std::vector<fs::path> paths;
  for (const Slice& slice : slices_) {
    if (paths.empty() || paths.back() != slice.image->path) paths.push_back(slice.image->path);
  }
  return paths;
}

Volume Series::read() const {
  Grid stored = grid();
  stored.size[2] = static_cast<int>(slices_.size());
  const bool even = geometry_.places.empty();
  const std::size_t voxels = voxel_count(stored.size) + (even ? 0 : voxel_count(grid().size));
  require_memory(static_cast<double>(voxels * sizeof(float)), "it");
  keep_freed_memory(32 << 20);  // Each frame needs the same buffers.
  Volume volume = zeroed_volume(stored);
  const std::size_t area = volume.voxels.size() / slices_.size();

  std::map<const Image*, std::vector<std::size_t>> by_image;
  for (std::size_t z = 0; z < slices_.size(); ++z) by_image[slices_[z].image.get()].push_back(z);
  const std::vector<std::pair<const Image*, std::vector<std::size_t>>> images(by_image.begin(),
                                                                              by_image.end());
  parallel_for(images.size(), [&](std::size_t i) {
    const Image& image = *images[i].first;
    const std::vector<std::size_t>& depths = images[i].second;
    try {
      const Pixels pixels(image);
      parallel_for(depths.size(), [&](std::size_t j) {
        pixels.read(slices_[depths[j]], {&volume.voxels[depths[j] * area], area});
      });
    } catch (const InputError& error) {
      refuse(image.path, folder_, error.what());
    }
  });
  if (even) return volume;
  return evenly_spaced(volume, geometry_);
}

}  // namespace smalti::dicom
