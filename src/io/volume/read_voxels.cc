#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <type_traits>
#include <vector>

#include "core/memory.h"
#include "io/volume/byte_reader.h"
#include "io/volume/finite.h"
#include "io/volume/storage.h"
#include "io/volume/voxels.h"
#include "smalti/error.h"

namespace smalti {
namespace {

template <class T>
T swapped(T value) {
  auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

[[noreturn]] void reject_surplus(const Layout& layout) {
  throw InputError(
      fmt::format("{} holds more than {} voxels of type {}: check the header's size and type",
                  layout.file.filename().string(), fmt::join(layout.grid.size, " x "),
                  type_of(layout.scalar).nrrd));
}

/// Whether the voxels are all finite, which is tested while they are in the cache.
template <class T>
bool read_binary(const Layout& layout, std::vector<float>& voxels) {
  const std::size_t total = voxel_count(layout.grid.size);
  ByteReader reader(layout.file, layout.offset, layout.encoding == Encoding::kCompressed);
  reader.skip(layout.skip);
  const bool scaled = layout.slope != 1 || layout.intercept != 0;
  bool finite = true;
  std::vector<T> chunk;
  while (voxels.size() < total) {
    chunk.resize(std::min(kVoxelsInChunk, total - voxels.size()));
    reader.read(chunk.data(), chunk.size() * sizeof(T));
    if (layout.big_endian) std::ranges::transform(chunk, chunk.begin(), swapped<T>);
    if (scaled) {
      voxels.resize(voxels.size() + chunk.size());
      std::ranges::transform(chunk, voxels.end() - chunk.size(), [&](T value) {
        return static_cast<float>(static_cast<double>(value) * layout.slope + layout.intercept);
      });
    } else {
      voxels.insert(voxels.end(), chunk.begin(), chunk.end());
    }
    if (scaled || std::is_floating_point_v<T>) {
      finite &= are_finite(std::span(voxels).last(chunk.size()));
    }
  }
  constexpr std::uint64_t kLineEnd = 2;
  if (reader.finish() > kLineEnd && layout.text_header) reject_surplus(layout);
  return finite;
}

void read_text(const Layout& layout, std::vector<float>& voxels) {
  std::ifstream file(layout.file);
  file.imbue(std::locale::classic());
  file.seekg(static_cast<std::streamoff>(layout.offset));
  double value = 0;
  while (voxels.size() < voxel_count(layout.grid.size)) {
    if (!(file >> value)) {
      throw InputError(fmt::format(
          "it is truncated or corrupt: there is no number after the first {}", voxels.size()));
    }
    voxels.push_back(static_cast<float>(value));
  }
  if (file >> value) reject_surplus(layout);
}

}  // namespace

void require_finite(const Volume& volume) {
  if (are_finite(volume.voxels)) return;
  const auto bad = [](float value) { return !std::isfinite(value); };
  const std::ptrdiff_t count = std::ranges::count_if(volume.voxels, bad);
  const std::ptrdiff_t first = std::ranges::find_if(volume.voxels, bad) - volume.voxels.begin();
  const Extent& size = volume.grid.size;
  throw InputError(fmt::format("{} {} NaN or infinite, the first at index ({}, {}, {})", count,
                               count == 1 ? "voxel is" : "voxels are", first % size[0],
                               first / size[0] % size[1], first / size[0] / size[1]));
}

Volume read_voxels(const Layout& layout) {
  const std::size_t total = voxel_count(layout.grid.size);
  require_memory(static_cast<double>(total * sizeof(float)), "it");
  Volume volume;
  reserve_voxels(volume, layout.grid);
  bool known_finite = false;
  if (layout.encoding == Encoding::kText) {
    read_text(layout, volume.voxels);
  } else {
    with_type(layout.scalar,
              [&]<class T>(T) { known_finite = read_binary<T>(layout, volume.voxels); });
  }
  if (!known_finite) require_finite(volume);
  return volume;
}

}  // namespace smalti
