// Parts of a slide that users have drawn.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "io/nuclei/source.h"
#include "smalti/image.h"

namespace smalti {

/// A union of polygons, in full-resolution pixels. Any number of threads may test it at once.
class Region {
 public:
  struct Point {
    double x = 0;
    double y = 0;
  };
  /// An outline and its holes, each running either way and closed or not. A point is inside if an
  /// odd number of them go round it.
  using Polygon = std::vector<std::vector<Point>>;

  /// Requires at least one point, and coordinates of at most 1e9 either way.
  explicit Region(const std::vector<Polygon>& polygons);

  /// Of polygons that share an edge, exactly one holds a point on it.
  bool contains(double x, double y) const;
  /// True if the two meet, and false unless they come within about 1/500 of the region's size.
  bool may_touch(const Rectangle& pixels) const;

 private:
  // A grid answers at once for all but the cells that an edge crosses.
  enum class Cell : std::uint8_t { kOutside, kInside, kCrossed };
  struct Edge {
    Point top;
    Point bottom;
    std::uint32_t polygon = 0;

    double x_at(double y) const;
  };

  int column_of(double x) const;
  int row_of(double y) const;
  void trace(const Edge& edge);
  bool winds_round(double x, double y) const;

  Point low_;
  Point high_;
  double side_ = 1;
  int columns_ = 0;
  std::vector<Cell> cells_;
  /// The edges that reach into each row of cells, polygon by polygon.
  std::vector<std::vector<Edge>> rows_;
};

/// Every polygon of a GeoJSON file, whose coordinates count from the source's bounds. Points and
/// lines have no area, and are passed over. Throws InputError if the file is not GeoJSON, has no
/// polygon, or lies outside the slide.
Region read_region(const std::filesystem::path& path, const NucleiSource& source);
/// The same for such a file's text. `path` only names it in messages.
Region parse_region(std::string text, const std::filesystem::path& path,
                    const NucleiSource& source);

}  // namespace smalti
