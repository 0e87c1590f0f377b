// A slide at one of the scales that it can be decoded at.
#pragma once

#include "io/slide/slide.h"

namespace smalti::slide {

/// A level, at full size or shrunk by its codec. It refers to the slide, which must outlive it.
class Layer {
 public:
  /// The layer with the fewest pixels whose downsample is at most `most`, and full resolution if
  /// there is none. With `exact`, only a whole downsample will do: any other is an estimate, which
  /// would shift positions.
  static Layer coarsest(const Slide& slide, double most, bool exact);

  /// The same level, shrunk by its codec to a downsample of at most `most`.
  Layer shrunk(double most) const;

  const TileGrid& grid() const { return grid_; }
  const Level& level() const { return *level_; }
  double downsample() const { return level_->downsample * reduction_; }

  /// As Level::read(), but an error names the slide and gives the tile's position. Returns false,
  /// and leaves `tile` alone, if the file has no such tile.
  bool read(int column, int row, RgbView tile) const;

 private:
  Layer(const Slide& slide, const Level& level, int reduction);

  const Slide* slide_;
  const Level* level_;
  int reduction_;
  TileGrid grid_;
};

}  // namespace smalti::slide
