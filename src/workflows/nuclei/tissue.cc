#include "workflows/nuclei/tissue.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/execution.h"
#include "io/slide/window_reader.h"

namespace smalti::nuclei {
namespace {

using slide::grown;
using slide::intersection;

/// In micrometres. A nucleus 5 um wide gives a pixel of this size a quarter of its contrast or
/// more.
constexpr double kCoarsestOverview = 4.3;
constexpr double kOverviewCell = 32;
constexpr int kOverviewRange = 8;
constexpr int kOverviewBlock = 64;  // Cells on a side of what one thread reads.

/// Single pixels carry the camera's noise, which an overview's have averaged out.
constexpr double kFineCell = 8;
constexpr int kFineRange = 20;

/// In working pixels.
constexpr int kRegionCell = 128;
constexpr int kRegionHalo = 96;

struct Range {
  std::array<std::uint8_t, 3> least = {255, 255, 255};
  std::array<std::uint8_t, 3> most = {0, 0, 0};

  void add(const std::uint8_t* low, const std::uint8_t* high) {
    for (int c = 0; c < 3; ++c) {
      least[c] = std::min(least[c], low[c]);
      most[c] = std::max(most[c], high[c]);
    }
  }
  int widest() const {
    return std::max({most[0] - least[0], most[1] - least[1], most[2] - least[2]});
  }
};

/// The range of each square of `side` pixels.
Image<Range> ranges_of(PictureView pixels, int side) {
  Image<Range> ranges((pixels.width + side - 1) / side, (pixels.height + side - 1) / side);
  const int samples = 3 * pixels.width;
  Picture extremes(samples, 2);
  std::uint8_t* __restrict const low = extremes.row(0);
  std::uint8_t* __restrict const high = extremes.row(1);
  for (int row = 0; row < ranges.height(); ++row) {
    std::fill_n(low, samples, 255);
    std::fill_n(high, samples, 0);
    for (int y = row * side; y < std::min((row + 1) * side, pixels.height); ++y) {
      const std::uint8_t* __restrict const in = pixels.row(y);
      for (int i = 0; i < samples; ++i) {
        low[i] = std::min(low[i], in[i]);
        high[i] = std::max(high[i], in[i]);
      }
    }
    for (int column = 0; column < ranges.width(); ++column) {
      Range range;
      for (int x = column * side; x < std::min((column + 1) * side, pixels.width); ++x) {
        range.add(low + 3 * x, high + 3 * x);
      }
      ranges(column, row) = range;
    }
  }
  return ranges;
}

/// Takes the grain out of green, teal and bright blue ink. No stain absorbs so much more red than
/// green. Black and red ink keep theirs, since dense DAB and blood look the same from afar.
void flatten_ink(slide::RgbView pixels) {
  for (int y = 0; y < pixels.height; ++y) {
    std::uint8_t* rgb = pixels.row(y);
    for (int x = 0; x < pixels.width; ++x, rgb += 3) {
      if (rgb[1] >= std::max(2 * rgb[0], rgb[0] + 40)) std::fill_n(rgb, 3, 0);
    }
  }
}

/// The working pixels that some cells touch.
Rectangle pixels_of(const CellGrid& grid, const Rectangle& cells) {
  return {static_cast<int>(cells.x * grid.cell_width), static_cast<int>(cells.y * grid.cell_height),
          static_cast<int>(cells.width * grid.cell_width) + 2,
          static_cast<int>(cells.height * grid.cell_height) + 2};
}

double coarser_side(const Frame& frame) { return std::max(frame.full_pixel.x, frame.full_pixel.y); }

}  // namespace

ContrastCells::ContrastCells(const Frame& frame, const slide::Layer& layer, double micrometres,
                             int least_range)
    : least_range_(least_range) {
  const auto side =
      static_cast<int>(std::lround(micrometres / coarser_side(frame) / layer.downsample()));
  cells_ = {layer.grid().width, layer.grid().height, side, side};
  grid_ = {side * layer.downsample() / frame.scale_x, side * layer.downsample() / frame.scale_y,
           cells_.columns(), cells_.rows()};
}

Rectangle ContrastCells::source(const Rectangle& cells) const {
  const int side = cells_.tile_width;
  return intersection(
      grown({cells.x * side, cells.y * side, cells.width * side, cells.height * side}, side),
      {0, 0, cells_.width, cells_.height});
}

void ContrastCells::mark(const Rectangle& cells, PictureView pixels, CellMask& mask) const {
  const Image<Range> ranges = ranges_of(pixels, cells_.tile_width);
  const Rectangle known = intersection(grown(cells, 1), grid_.all());
  for (int row = cells.y; row < cells.y + cells.height; ++row) {
    for (int column = cells.x; column < cells.x + cells.width; ++column) {
      const Rectangle around =
          slide::relative_to(known, intersection(grown({column, row, 1, 1}, 1), known));
      Range range;
      for (int y = around.y; y < around.y + around.height; ++y) {
        for (int x = around.x; x < around.x + around.width; ++x) {
          range.add(ranges(x, y).least.data(), ranges(x, y).most.data());
        }
      }
      mask(column, row) = range.widest() >= least_range_ ? 1 : 0;
    }
  }
}

ContrastCells fine_cells(const Frame& frame, const slide::Layer& layer) {
  return {frame, layer, kFineCell, kFineRange};
}

slide::Layer overview_layer(const slide::Slide& slide, const Frame& frame) {
  return slide::Layer::coarsest(slide, kCoarsestOverview / coarser_side(frame), /*exact=*/false);
}

CellMask find_tissue(const Frame& frame, const slide::Layer& overview, const CellMask& region,
                     cluster::Team& team, const Context& context) {
  const ContrastCells cells(frame, overview, kOverviewCell, kOverviewRange);
  const CellGrid& grid = cells.grid();
  const slide::TileGrid all_blocks{grid.columns, grid.rows, kOverviewBlock, kOverviewBlock};
  std::vector<Rectangle> all;
  for (int row = 0; row < all_blocks.rows(); ++row) {
    for (int column = 0; column < all_blocks.columns(); ++column) {
      const Rectangle block = all_blocks.visible(column, row);
      if (region.any_in(pixels_of(grid, grown(block, 1)))) all.push_back(block);
    }
  }
  const auto start = [&](std::size_t rank) {
    return all.begin() + all.size() * rank / team.size();
  };
  const std::span blocks(start(team.rank()), start(team.rank() + 1));
  slide::WindowReader reader(overview);
  for (const Rectangle& block : blocks) reader.expect(cells.source(block));

  CellMask tissue(grid, grid.all(), false);
  Progress progress(context, "tissue", blocks.size());
  // Taken in order, so that the reader keeps few tiles.
  std::atomic<std::size_t> next = 0;
  parallel_for(blocks.size(), [&](std::size_t) {
    const Rectangle& block = blocks[next++];
    const Rectangle source = cells.source(block);
    Picture pixels(source.width, source.height, 3);
    reader.read(source, pixels.view());
    flatten_ink(pixels.view());
    cells.mark(block, pixels, tissue);
    progress.advance();
  });
  if (team.size() == 1) return tissue;
  for (const Bytes& share : team.gather(tissue.bits())) tissue.include(share);
  tissue.include(team.broadcast(tissue.bits()));
  return tissue;
}

CellMask region_mask(const Frame& frame, const std::function<bool(const Rectangle&)>& wanted) {
  const CellGrid grid{kRegionCell, kRegionCell, round_up(frame.width, kRegionCell) / kRegionCell,
                      round_up(frame.height, kRegionCell) / kRegionCell};
  CellMask mask(grid, grid.all(), false);
  parallel_for(grid.rows, [&](std::size_t i) {
    const auto row = static_cast<int>(i);
    for (int column = 0; column < grid.columns; ++column) {
      const Rectangle near = grown(pixels_of(grid, {column, row, 1, 1}), kRegionHalo);
      const Rectangle full{static_cast<int>(near.x * frame.scale_x),
                           static_cast<int>(near.y * frame.scale_y),
                           static_cast<int>(near.width * frame.scale_x),
                           static_cast<int>(near.height * frame.scale_y)};
      mask(column, row) = wanted(full) ? 1 : 0;
    }
  });
  return mask;
}

}  // namespace smalti::nuclei
