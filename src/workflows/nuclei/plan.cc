#include "workflows/nuclei/plan.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace smalti::nuclei {
namespace {

/// Tiles are dealt column by column, in strips of this many rows.
constexpr std::size_t kStripRows = 8;
/// In working pixels. Higher bands would send fewer borders, but take longer at the job's end.
constexpr int kHighestBand = 512;

}  // namespace

Plan::Plan(const Detector& detector, std::vector<Tile> tiles, int threads)
    : grid_(detector),
      band_rows_(std::clamp(grid_.count / (2 * threads), 1, kHighestBand / grid_.height)),
      tiles_(std::move(tiles)),
      band_at_(divide_up(grid_.count, band_rows_), -1) {
  const std::size_t columns = detector.grid().columns();
  std::ranges::sort(tiles_, {}, [&](const Tile& tile) {
    return std::tuple(tile.index / columns / kStripRows, tile.index % columns, tile.index);
  });
  const auto places_of = [&](const Tile& tile) {
    const Rows rows = grid_.rows_of(detector.grid().tile(tile.index));
    return std::pair(rows.begin / band_rows_, (rows.end - 1) / band_rows_);
  };

  std::vector<bool> reached(band_at_.size() + 1);
  for (const Tile& tile : tiles_) {
    const auto [first, last] = places_of(tile);
    std::fill(reached.begin() + first, reached.begin() + last + 1, true);
  }
  for (int place = 0; place < std::ssize(band_at_); ++place) {
    if (!reached[place]) continue;
    band_at_[place] = static_cast<int>(bands_.size());
    const Rows rows{place * band_rows_, std::min((place + 1) * band_rows_, grid_.count)};
    bands_.push_back({{rows, {place > 0 && reached[place - 1], reached[place + 1]}}});
  }

  // A band starts when it has all its tiles, and finishes if those within `steps` rows have
  // started.
  const int near = divide_up(grid_.steps, band_rows_);
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    Tile& tile = tiles_[i];
    const auto [first, last] = places_of(tile);
    tile.first_band = band_at_[first];
    tile.end_band = band_at_[last] + 1;
    for (int band = tile.first_band; band < tile.end_band; ++band) {
      ++bands_[band].tiles;
      bands_[band].work += tile.work / (tile.end_band - tile.first_band);
    }
    bands_[std::max(tile.first_band - near, 0)].needs = i + 1;
  }
  for (std::size_t band = 1; band < bands_.size(); ++band) {
    bands_[band].needs = std::max(bands_[band].needs, bands_[band - 1].needs);
  }
}

int Plan::band_of(const Candidate& candidate) const {
  const int place = grid_.row_of(candidate) / band_rows_;
  return place >= 0 && place < std::ssize(band_at_) ? band_at_[place] : -1;
}

}  // namespace smalti::nuclei
