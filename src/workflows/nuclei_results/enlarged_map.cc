#include "workflows/nuclei_results/enlarged_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "core/execution.h"
#include "io/nuclei/fields.h"
#include "io/photo/panel_sheet.h"
#include "smalti/error.h"
#include "workflows/nuclei_results/area_counts.h"

namespace smalti {
namespace {

constexpr double kSmallestCell = 20;
constexpr int kMostCells = 512;
constexpr int kMapSize = 1024;
constexpr int kLeastWidth = 512;
constexpr int kLegendHeight = 24;

struct Record {
  std::uint32_t cell;
  std::uint32_t area;
};

/// Counts on a grid. Beyond its edges it repeats.
struct Grid {
  int columns;
  int rows;
  std::vector<double> cells = std::vector<double>(static_cast<std::size_t>(columns) * rows);

  double at(int x, int y) const {
    return cells[std::clamp(y, 0, rows - 1) * columns + std::clamp(x, 0, columns - 1)];
  }

  /// In cells, from the corner.
  double between(double x, double y) const {
    const int left = static_cast<int>(std::floor(x - 0.5));
    const int top = static_cast<int>(std::floor(y - 0.5));
    const auto row = [&](int j) { return std::lerp(at(left, j), at(left + 1, j), x - 0.5 - left); };
    return std::lerp(row(top), row(top + 1), y - 0.5 - top);
  }

  Grid blurred() const {
    Grid result{columns, rows};
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) {
        const auto row = [&](int j) { return at(x - 1, j) + 2 * at(x, j) + at(x + 1, j); };
        result.cells[y * columns + x] = (row(y - 1) + 2 * row(y) + row(y + 1)) / 16;
      }
    }
    return result;
  }
};

}  // namespace

// Fixed at shares of 0, 30, 60 and 100%, so that hues change where grades do.
MapColour share_colour(double share) {
  constexpr std::array<double, 4> kShares{0, 0.3, 0.6, 1};
  constexpr std::array<MapColour, 4> kColours{
      {{60, 115, 190}, {250, 220, 110}, {220, 60, 45}, {95, 10, 45}}};
  const int i = share < kShares[1] ? 0 : share < kShares[2] ? 1 : 2;
  const double along = (share - kShares[i]) / (kShares[i + 1] - kShares[i]);
  MapColour colour;
  for (int c = 0; c < 3; ++c) colour[c] = std::lerp(kColours[i][c], kColours[i + 1][c], along);
  return colour;
}

NucleiGrid::NucleiGrid(const NucleiSource& source)
    : width_(source.width * source.pixel.x),
      height_(source.height * source.pixel.y),
      pixel_(source.pixel),
      cell_(std::max(kSmallestCell, std::max(width_, height_) / kMostCells)),
      columns_(static_cast<int>(std::ceil(width_ / cell_))),
      rows_(static_cast<int>(std::ceil(height_ / cell_))),
      all_(static_cast<std::size_t>(columns_) * rows_),
      enlarged_(all_) {}

std::uint32_t NucleiGrid::cell_of(const Nucleus& nucleus) const {
  const auto cell = [&](double at, int count) {
    return static_cast<std::uint32_t>(std::clamp<double>(at / cell_, 0, count - 1));
  };
  return cell(nucleus.y * pixel_.y, rows_) * columns_ + cell(nucleus.x * pixel_.x, columns_);
}

void NucleiGrid::count(std::uint32_t cell, bool enlarged) {
  ++all_.at(cell);
  if (enlarged) ++enlarged_[cell];
}

Picture NucleiGrid::draw(int size, int channels,
                         const std::function<void(const Place&, std::uint8_t*)>& paint) const {
  // Colour fades out below one nucleus in a square of 50 um, where a share means little.
  const double dense = cell_ * cell_ / (50 * 50);
  const Grid density = Grid{columns_, rows_, all_}.blurred();
  const Grid all = density.blurred();
  const Grid enlarged = Grid{columns_, rows_, enlarged_}.blurred().blurred();

  const double step = std::max(width_, height_) / size;
  Picture picture(std::max<int>(1, std::lround(width_ / step)),
                  std::max<int>(1, std::lround(height_ / step)), channels);
  parallel_for(picture.height(), [&](std::size_t row) {
    const int y = static_cast<int>(row);
    for (int x = 0; x < picture.width(); ++x) {
      const auto here = [&](const Grid& grid) {
        return grid.between((x + 0.5) * step / cell_, (y + 0.5) * step / cell_);
      };
      const double count = here(density);
      paint({count * 1e6 / (cell_ * cell_), count > 0 ? here(enlarged) / here(all) : 0,
             std::min(1.0, count / dense)},
            &picture(x, y));
    }
  });
  return picture;
}

EnlargedMap::EnlargedMap(const NucleiSource& source, std::filesystem::path scratch)
    : grid_(source), scratch_(std::move(scratch)), file_(scratch_) {}

void EnlargedMap::add(const Nucleus& nucleus) {
  const Record record{grid_.cell_of(nucleus),
                      static_cast<std::uint32_t>(to_parts(nucleus.area, kAreaScale))};
  file_.write(&record, sizeof record);
}

Picture EnlargedMap::draw(double area, int size) {
  file_.close();
  NucleiGrid grid = grid_;
  const std::int64_t limit = parts_up_to(area);
  std::ifstream records(scratch_, std::ios::binary);
  for (Record record{}; records.read(reinterpret_cast<char*>(&record), sizeof record);) {
    grid.count(record.cell, record.area > limit);
  }
  if (!records.eof()) throw Error("cannot read " + scratch_.string());
  return grid.draw(size, 3, [](const NucleiGrid::Place& place, std::uint8_t* pixel) {
    const MapColour colour = share_colour(place.share);
    for (int c = 0; c < 3; ++c) pixel[c] = std::lround(255 + (colour[c] - 255) * place.opacity);
  });
}

void EnlargedMap::write(const std::filesystem::path& path, std::optional<double> area) {
  const Picture map = draw(area.value_or(0), kMapSize);
  const std::string what =
      area ? fmt::format("Share of nuclei over {:.1f} µm²: blue 0%, yellow 30%, red 60%", *area)
           : "No nuclei were counted";
  PanelSheet sheet{.width = std::max(map.width(), kLeastWidth),
                   .height = map.height() + kLegendHeight,
                   .captions = {fmt::format("{}\n{:.2f} × {:.2f} mm", what, grid_.width() / 1000,
                                            grid_.height() / 1000)}};
  auto& samples = sheet.panels.emplace_back(std::size_t{3} * sheet.width * sheet.height, 0);
  const ImageView<std::uint8_t> panel{samples.data(), sheet.width, sheet.height, 3};
  for (int y = 0; y < map.height(); ++y) {
    std::copy_n(map.row(y), 3 * map.width(), &panel((sheet.width - map.width()) / 2, y));
  }
  for (int x = 0; x < sheet.width; ++x) {
    const MapColour colour = share_colour(x / (sheet.width - 1.0));
    for (int y = map.height() + kLegendHeight / 3; y < sheet.height; ++y) {
      for (int c = 0; c < 3; ++c) panel(x, y, c) = std::lround(colour[c]);
    }
  }
  write_panel_sheet(path, sheet);
}

}  // namespace smalti
