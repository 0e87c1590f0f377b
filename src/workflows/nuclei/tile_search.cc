#include "workflows/nuclei/tile_search.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

/// In working pixels.
constexpr int kPartSide = 256;
constexpr int kAreaStep = 16;

/// A layer may be this much coarser than the working pixels, which lets every 40x scanner's slides
/// be decoded at half scale.
constexpr double kCoarser = 1.1;

/// Three times what the default preset finds in a crowded tile.
constexpr double kBytesAlwaysKept = 256 << 10;
constexpr double kDiskBytesPerSecond = 1e9;

Detector on_parts(const Detector& detector) {
  return detector.grid().side() % kPartSide == 0 ? detector.with_tile_size(kPartSide) : detector;
}

/// An empty `a` is ignored.
Rectangle around_both(const Rectangle& a, const Rectangle& b) {
  if (a.width == 0) return b;
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x, y, std::max(a.x + a.width, b.x + b.width) - x,
          std::max(a.y + a.height, b.y + b.height) - y};
}

std::int64_t pixels_in(const Rectangle& part) { return std::int64_t{part.width} * part.height; }

}  // namespace

std::vector<std::byte> encode(const TileResult& result) {
  std::vector<std::byte> bytes = to_bytes(result.candidates);
  const auto area = std::as_bytes(std::span(&result.area, 1));
  bytes.insert(bytes.end(), area.begin(), area.end());
  return bytes;
}

TileResult decode(std::span<const std::byte> bytes) {
  TileResult result;
  auto candidates = bytes.size() < sizeof result.area
                        ? std::nullopt
                        : from_bytes(bytes.first(bytes.size() - sizeof result.area));
  if (!candidates) throw Error("a finished tile is not in this version's form");
  result.candidates = std::move(*candidates);
  std::memcpy(&result.area, bytes.last(sizeof result.area).data(), sizeof result.area);
  return result;
}

bool is_worth_keeping(const TileResult& result, double seconds) {
  const auto bytes = static_cast<double>(std::span(result.candidates).size_bytes());
  return bytes <= std::max(kBytesAlwaysKept, kDiskBytesPerSecond * seconds);
}

slide::Layer detection_layer(const slide::Slide& slide, const Frame& frame) {
  const double most = kCoarser * std::min(frame.scale_x, frame.scale_y);
  // A stored level of the right size has been compressed at that size, which costs up to a tenth
  // of the nuclei. Halving a finer one as it is decoded costs none.
  const slide::Layer finer = slide::Layer::coarsest(slide, most / 2, /*exact=*/true);
  return finer.level().most_reduction > 1 ? finer.shrunk(most)
                                          : slide::Layer::coarsest(slide, most, /*exact=*/true);
}

TileSearch::TileSearch(const Detector& detector, const slide::Layer& layer, CellMask region,
                       CellMask tissue)
    : detector_(detector),
      part_detector_(on_parts(detector)),
      level_{layer.grid().width, layer.grid().height, layer.downsample()},
      region_(std::move(region)),
      tissue_(std::move(tissue)),
      cells_(fine_cells(detector.frame(), layer)),
      layer_(layer) {}

Rectangle TileSearch::reach(std::size_t part) const {
  return slide::grown(part_detector_.grid().tile(part), kFarthestStray);
}

TileSearch::Parts TileSearch::parts_of(std::size_t tile) const {
  const Rectangle core = detector_.grid().tile(tile);
  const TileGrid& grid = part_detector_.grid();
  Parts parts;
  for (int y = core.y; y < core.y + core.height; y += grid.side()) {
    for (int x = core.x; x < core.x + core.width; x += grid.side()) {
      const std::size_t part =
          static_cast<std::size_t>(y / grid.side()) * grid.columns() + x / grid.side();
      if (region_.any_in(reach(part)) && tissue_.any_in(reach(part))) parts.push_back(part);
    }
  }
  return parts;
}

bool TileSearch::is_dense(std::size_t tile, const Parts& parts) const {
  std::int64_t pixels = 0;
  for (const std::size_t part : parts) pixels += pixels_in(part_detector_.source(part, level_));
  return pixels >= pixels_in(detector_.source(tile, level_));
}

Rectangle TileSearch::cells_of(const Parts& parts) const {
  Rectangle pixels;
  for (const std::size_t part : parts) pixels = around_both(pixels, reach(part));
  return cells_.grid().under(pixels);
}

Rectangle TileSearch::window(std::size_t tile, const Parts& parts) const {
  Rectangle pixels = cells_.source(cells_of(parts));
  if (is_dense(tile, parts)) return around_both(pixels, detector_.source(tile, level_));
  for (const std::size_t part : parts)
    pixels = around_both(pixels, part_detector_.source(part, level_));
  return pixels;
}

std::int64_t TileSearch::area_of(const Parts& parts, const CellMask& contrast) const {
  std::int64_t area = 0;
  for (const std::size_t part : parts) {
    const Rectangle core = part_detector_.grid().tile(part);
    for (int y = core.y; y < core.y + core.height; y += kAreaStep) {
      for (int x = core.x; x < core.x + core.width; x += kAreaStep) {
        const Rectangle square = slide::intersection({x, y, kAreaStep, kAreaStep}, core);
        const double middle_x = x + square.width / 2.0;
        const double middle_y = y + square.height / 2.0;
        if (contrast.at(middle_x, middle_y) && tissue_.at(middle_x, middle_y) &&
            region_.at(middle_x, middle_y)) {
          area += pixels_in(square);
        }
      }
    }
  }
  return area;
}

std::vector<std::size_t> TileSearch::tiles() const {
  std::vector<std::size_t> found;
  for (std::size_t tile = 0; tile < detector_.grid().size(); ++tile) {
    if (!parts_of(tile).empty()) found.push_back(tile);
  }
  return found;
}

double TileSearch::work_of(std::size_t tile) const {
  std::int64_t pixels = 0;
  for (const std::size_t part : parts_of(tile))
    pixels += pixels_in(part_detector_.grid().tile(part));
  return static_cast<double>(pixels) / detector_.grid().side() / detector_.grid().side();
}

std::unique_ptr<slide::WindowReader> TileSearch::reader_for(
    std::span<const std::size_t> tiles) const {
  auto reader = std::make_unique<slide::WindowReader>(layer_);
  for (const std::size_t tile : tiles) reader->expect(window(tile, parts_of(tile)));
  return reader;
}

TileResult TileSearch::search(std::size_t tile, slide::WindowReader& reader) const {
  Parts parts = parts_of(tile);
  const Rectangle place = window(tile, parts);
  Picture pixels(place.width, place.height, 3);
  reader.read(place, pixels.view());
  const auto pixels_at = [&](const Rectangle& part) {
    return pixels.view().crop(slide::relative_to(place, part));
  };

  const Rectangle cells = cells_of(parts);
  CellMask contrast(cells_.grid(), cells, false);
  cells_.mark(cells, pixels_at(cells_.source(cells)), contrast);
  std::erase_if(parts, [&](std::size_t part) { return !contrast.any_in(reach(part)); });

  TileResult result{area_of(parts, contrast)};
  const auto add = [&](const Detector& detector, std::size_t index) {
    const PictureView source = pixels_at(detector.source(index, level_));
    for (const Candidate& one : detector.candidates(index, level_, source)) {
      // Where the first two hold, the centre lies within reach of a part, so `contrast` knows it.
      if (region_.at(one) && tissue_.at(one) && contrast.at(one)) result.candidates.push_back(one);
    }
  };
  if (is_dense(tile, parts)) {
    add(detector_, tile);
  } else {
    for (const std::size_t part : parts) add(part_detector_, part);
  }
  return result;
}

}  // namespace smalti::nuclei
