// How a slide is cut up for many ranks. Every rank works out the same plan.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "methods/nuclei/wavefront.h"

namespace smalti::nuclei {

class Plan {
 public:
  struct Tile {
    std::size_t index = 0;
    /// The share of it that has tissue.
    double work = 1;
    /// The bands that its candidates can lie in, from the first to before the end.
    int first_band = 0;
    int end_band = 0;
  };

  struct Part {
    Band band;
    /// How many tiles it has candidates from, and its share of their work.
    int tiles = 0;
    double work = 0;
    /// It can finish once this many of tiles() have been searched.
    std::size_t needs = 0;
  };

  /// `tiles` are those that have tissue, with their index and work, and `threads` those of all
  /// ranks.
  Plan(const Detector& detector, std::vector<Tile> tiles, int threads);

  /// In the order in which they are dealt. Any run of them is compact, so that a rank decodes few
  /// margins that another decodes too.
  const std::vector<Tile>& tiles() const { return tiles_; }
  /// From top to bottom. Rows that no tile reaches are in none.
  const std::vector<Part>& bands() const { return bands_; }
  /// Negative if it lies in none.
  int band_of(const Candidate& candidate) const;
  /// In working pixels.
  int band_height() const { return band_rows_ * grid_.height; }

 private:
  RowGrid grid_;
  int band_rows_;
  std::vector<Tile> tiles_;
  std::vector<Part> bands_;
  /// For each `band_rows_` of rows.
  std::vector<int> band_at_;
};

}  // namespace smalti::nuclei
