// Where on a slide nuclei can be. A nucleus shows as contrast, so a place without any has none,
// whether it is glass of any shade, a black surround or solid ink. No level of white is assumed,
// and faint tissue is kept.
#pragma once

#include <functional>

#include "io/slide/layer.h"
#include "methods/nuclei/tiling.h"
#include "smalti/context.h"
#include "workflows/cluster/team.h"
#include "workflows/nuclei/cell_mask.h"

namespace smalti::nuclei {

/// Square cells of a layer's pixels, each judged together with the eight around it.
class ContrastCells {
 public:
  /// A cell is about `micrometres` wide. It has contrast if a channel varies by `least_range`.
  ContrastCells(const Frame& frame, const slide::Layer& layer, double micrometres, int least_range);

  const CellGrid& grid() const { return grid_; }
  /// The layer's pixels that decide these cells.
  Rectangle source(const Rectangle& cells) const;
  /// Sets those of the cells that have contrast, from the pixels of source().
  void mark(const Rectangle& cells, PictureView pixels, CellMask& mask) const;

 private:
  slide::TileGrid cells_;
  CellGrid grid_;
  int least_range_;
};

/// The cells that the pixels read for detection are judged by.
ContrastCells fine_cells(const Frame& frame, const slide::Layer& layer);

/// The lowest layer in which a lone nucleus still shows.
slide::Layer overview_layer(const slide::Slide& slide, const Frame& frame);

/// What has contrast in the overview. Only what `region` touches is read. Each rank of the team
/// calls it and reads its own share, and all get the whole mask.
CellMask find_tissue(const Frame& frame, const slide::Layer& overview, const CellMask& region,
                     cluster::Team& team, const Context& context);

/// The cells in or near those rectangles of full-resolution pixels that are `wanted`. Nuclei just
/// outside a region compete with those inside it.
CellMask region_mask(const Frame& frame, const std::function<bool(const Rectangle&)>& wanted);

}  // namespace smalti::nuclei
