#include "generated_tissue.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nuclei/section.h"

namespace smalti {
namespace {

constexpr int kSquare = 16;  // um

using nuclei::chance;
using nuclei::Density;

/// One in most squares. The squares' middles lie on the picture's edges.
std::vector<nuclei::Cell> cells_of(const TissueRecipe& recipe) {
  const int columns = recipe.width / kSquare;
  std::vector<nuclei::Cell> cells;
  for (int i = 0; i < columns * (recipe.height / kSquare); ++i) {
    const auto draw = [&](int what) { return chance(recipe.seed, i, what); };
    if (draw(0) >= 0.9) continue;
    const int column = i % columns;
    const int row = i / columns;
    const double major = 3.2 + 2.2 * draw(1);
    const double stain = 0.65 + 0.4 * draw(6);
    cells.push_back(
        {column * kSquare + 5 * (draw(3) - 0.5), row * kSquare + 5 * (draw(4) - 0.5), major,
         major * (0.65 + 0.3 * draw(5)), std::numbers::pi * draw(2),
         draw(7) < recipe.dab ? nuclei::mixture(0, 0, stain) : nuclei::mixture(stain, 0)});
  }
  return cells;
}

}  // namespace

Tissue generate_tissue(const TissueRecipe& recipe) {
  constexpr Density kPink = {0.2175, 1.055, 0.3235};
  nuclei::Section section{.width = 1.0 * recipe.width,
                          .height = 1.0 * recipe.height,
                          .background = recipe.dab > 0 ? nuclei::mixture(0.25, 0) : kPink,
                          .fibrous = true,
                          .light = {kGlass[0], kGlass[1], kGlass[2]},
                          .seed = recipe.seed};
  Tissue tissue;
  for (const nuclei::Cell& cell : cells_of(recipe)) {
    tissue.nuclei.push_back({.x = std::fmod(cell.x + recipe.width, recipe.width) / recipe.mpp,
                             .y = std::fmod(cell.y + recipe.height, recipe.height) / recipe.mpp,
                             .semi_major = cell.major / recipe.mpp,
                             .semi_minor = cell.minor / recipe.mpp,
                             .angle = cell.angle,
                             .area = cell.area()});
    // What crosses an edge comes in again at the opposite one.
    for (const int right : {0, recipe.width}) {
      for (const int down : {0, recipe.height}) {
        section.cells.push_back(
            {cell.x + right, cell.y + down, cell.major, cell.minor, cell.angle, cell.stain});
      }
    }
  }
  tissue.picture = section.scan({recipe.mpp});
  return tissue;
}

void paint(Picture& picture, Rgb colour, int grain, const std::function<bool(int, int)>& inside) {
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      if (!inside(x, y)) continue;
      const double change = 2 * grain * (chance(1, x, y) - 0.5);
      for (int c = 0; c < 3; ++c)
        picture(x, y, c) = std::clamp(colour[c] + change + 0.5, 0.0, 255.0);
    }
  }
}

}  // namespace smalti
