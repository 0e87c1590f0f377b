// DICOM slides: finding each frame in its file, and putting files together as levels.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "io/dicom/fragments.h"
#include "io/dicom/reader.h"
#include "io/slide/dicom_header.h"
#include "io/slide/formats.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 1000;

std::vector<Extent> compressed_frames(const DicomHeader& header, const SourceFile& file) {
  std::vector<Extent> frames;
  for (const auto& [offset, size] : dicom::find_frames(file, header.pixels_offset, header.frames)) {
    frames.push_back({offset, size, 0, true});
  }
  return frames;
}

std::vector<Extent> raw_frames(const DicomHeader& header, const SourceFile& file) {
  const std::uint64_t size = std::uint64_t{3} * header.grid.tile_width * header.grid.tile_height;
  file.require(header.pixels_offset, size * header.frames);
  std::vector<Extent> frames(header.frames);
  for (std::size_t i = 0; i < frames.size(); ++i)
    frames[i] = {header.pixels_offset + i * size, size};
  return frames;
}

/// The index of the frame's tile, which is past the grid for a frame that shows none of it.
std::size_t tile_of(const DicomHeader& header, std::size_t frame) {
  if (header.positions.empty()) return header.first_frame + frame;
  const TileGrid& grid = header.grid;
  const auto [x, y] = header.positions[frame];
  if (x % grid.tile_width != 0 || y % grid.tile_height != 0) {
    throw InputError("its frames do not lie on a grid, which is not supported");
  }
  if (x < 0 || y < 0 || x >= grid.width || y >= grid.height) return grid.tiles();
  return grid.index(static_cast<int>(x / grid.tile_width), static_cast<int>(y / grid.tile_height));
}

/// Of several focal planes, each tile comes from the first that has it.
std::unique_ptr<Level> make_level(std::span<const DicomHeader> parts) {
  const TileGrid& grid = parts.front().grid;
  const TileCoding& coding = parts.front().coding;
  std::vector<std::shared_ptr<const SourceFile>> files;
  std::vector<Extent> extents(grid.tiles() * coding.planes);
  std::vector<bool> found(grid.tiles());
  for (const DicomHeader& part : parts) {
    if (part.grid != grid || part.coding.codec != coding.codec ||
        part.coding.planes != coding.planes) {
      continue;
    }
    const auto file = std::make_shared<SourceFile>(part.path);
    const std::vector<Extent> frames =
        coding.codec == Codec::kNone ? raw_frames(part, *file) : compressed_frames(part, *file);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const std::size_t tile = tile_of(part, i);
      if (tile >= grid.tiles() || found[tile]) continue;
      found[tile] = true;
      const std::uint64_t size = frames[i].size / coding.planes;
      for (int plane = 0; plane < coding.planes; ++plane) {
        extents[plane * grid.tiles() + tile] = {frames[i].offset + plane * size, size,
                                                static_cast<std::uint16_t>(files.size()),
                                                frames[i].in_items};
      }
    }
    files.push_back(file);
  }
  const auto missing = std::count(found.begin(), found.end(), false);
  if (parts.front().positions.empty() && missing > 0) {
    throw InputError(fmt::format(
        "{} of a level's {} frames are missing; if it is split among files, give their folder",
        missing, grid.tiles()));
  }
  return make_coded_level(grid, coding, std::move(files), std::move(extents));
}

std::vector<DicomHeader> read_headers(const fs::path& path, Slide& slide) {
  std::vector<DicomHeader> headers;
  if (!fs::is_directory(path)) {
    std::optional<DicomHeader> header = read_dicom_header(path);
    if (!header) throw InputError("it is DICOM, but not a level of a slide");
    headers.push_back(std::move(*header));
    return headers;
  }
  for (const auto& entry : fs::directory_iterator(path)) {
    const std::string name = entry.path().filename();
    if (!entry.is_regular_file() || name.starts_with('.')) continue;
    try {
      if (!dicom::has_magic(SourceFile(entry.path()))) {
        // Without this level, a lower one would pass for full resolution.
        if (entry.path().extension() == ".dcm") throw InputError("it is not DICOM");
        continue;
      }
      slide.files.push_back(entry.path());
      if (auto header = read_dicom_header(entry.path())) headers.push_back(std::move(*header));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
    if (headers.size() > kMostFiles)
      throw InputError("it holds too many DICOM files for one slide");
  }
  if (headers.empty()) throw InputError("it is a folder, and holds no DICOM slide");
  std::ranges::sort(slide.files);
  return headers;
}

std::optional<double> downsample_of(const DicomHeader& full, const DicomHeader& level) {
  if (const auto by_shape = downsample_between(full.grid, level.grid)) return by_shape;
  // Some scanners pad each level to whole tiles.
  if (!full.pixel_size || !level.pixel_size) return std::nullopt;
  const double ratio = level.pixel_size->x / full.pixel_size->x;
  const double whole = std::round(ratio);
  const bool covers = level.grid.width * whole >= full.grid.width - whole &&
                      level.grid.height * whole >= full.grid.height - whole;
  return whole > 1 && std::abs(ratio / whole - 1) < 1e-3 && covers ? std::optional(whole)
                                                                   : std::nullopt;
}

}  // namespace

Slide open_dicom_slide(const fs::path& path) {
  Slide slide;
  std::vector<DicomHeader> headers = read_headers(path, slide);
  std::ranges::sort(headers, {}, [](const DicomHeader& header) {
    return std::tuple(-header.grid.width, -header.grid.height, header.first_frame, header.path);
  });
  const DicomHeader& full = headers.front();
  if (std::ranges::any_of(headers, [&](const auto& one) { return one.series != full.series; })) {
    throw InputError("it holds several DICOM slides; give one file, or a folder with one slide");
  }
  slide.format = "DICOM";
  slide.pixel_size = full.pixel_size;
  for (auto first = headers.begin(); first != headers.end();) {
    const auto last = std::find_if(first, headers.end(), [&](const DicomHeader& header) {
      return header.grid.width != first->grid.width || header.grid.height != first->grid.height;
    });
    const std::optional<double> downsample = slide.levels.empty() ? 1 : downsample_of(full, *first);
    if (downsample) {
      slide.levels.push_back(make_level({first, last}));
      slide.levels.back()->downsample = *downsample;
    }
    first = last;
  }
  return slide;
}

}  // namespace smalti::slide
