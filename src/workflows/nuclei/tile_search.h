// From a tile's number to its candidates. It needs nothing of other tiles, so any thread or any
// machine can take any tile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "io/slide/window_reader.h"
#include "methods/nuclei/detector.h"
#include "workflows/nuclei/cell_mask.h"
#include "workflows/nuclei/tissue.h"

namespace smalti::nuclei {

struct TileResult {
  /// The working pixels that were searched.
  std::int64_t area = 0;
  std::vector<Candidate> candidates;
};

/// As a TileStore keeps it.
std::vector<std::byte> encode(const TileResult& result);
TileResult decode(std::span<const std::byte> bytes);

/// False for a large result that the job makes faster than a disk would take it. `seconds` is the
/// time of its search, over the number of tiles that are searched at once.
bool is_worth_keeping(const TileResult& result, double seconds);

/// The layer that nuclei are found in.
slide::Layer detection_layer(const slide::Slide& slide, const Frame& frame);

/// A candidate counts only if its centre lies in the region, in the overview's tissue, and where
/// the layer's own pixels have contrast. All three are fixed to the slide, so what is skipped
/// because of them makes no difference, however the tiles are cut.
class TileSearch {
 public:
  /// The detector must outlive it.
  TileSearch(const Detector& detector, const slide::Layer& layer, CellMask region, CellMask tissue);

  /// The tiles that may have candidates, in rising order.
  std::vector<std::size_t> tiles() const;

  /// The share of a tile that has to be searched.
  double work_of(std::size_t tile) const;

  /// For one search() of each of these tiles. It decodes what they share once.
  std::unique_ptr<slide::WindowReader> reader_for(std::span<const std::size_t> tiles) const;

  /// Threads may call it at once.
  TileResult search(std::size_t tile, slide::WindowReader& reader) const;

 private:
  using Parts = std::vector<std::size_t>;

  /// The tile's parts that the region and the tissue touch, as tiles of `part_detector_`.
  Parts parts_of(std::size_t tile) const;
  /// Whether the whole tile is less work than these parts, each with its margin.
  bool is_dense(std::size_t tile, const Parts& parts) const;
  /// Where the centres of a part's candidates can lie.
  Rectangle reach(std::size_t part) const;
  Rectangle cells_of(const Parts& parts) const;
  Rectangle window(std::size_t tile, const Parts& parts) const;
  std::int64_t area_of(const Parts& parts, const CellMask& contrast) const;

  const Detector& detector_;
  /// The same on smaller tiles, for where there is little tissue.
  Detector part_detector_;
  Level level_;
  CellMask region_;
  CellMask tissue_;
  ContrastCells cells_;
  slide::Layer layer_;
};

}  // namespace smalti::nuclei
