#include "methods/depth/scores/render.h"

#include <algorithm>
#include <cmath>

namespace smalti::depth_scores {
namespace {

void fill_holes(std::vector<ViewPixel>& row) {
  for (auto hole = row.begin(); hole != row.end();) {
    hole = std::find_if(hole, row.end(), [](const ViewPixel& pixel) { return !pixel.drawn; });
    const auto end = std::find_if(hole, row.end(), [](const ViewPixel& p) { return p.drawn; });
    const ViewPixel* source = end != row.end() ? &*end : nullptr;
    if (hole != row.begin() && (source == nullptr || hole[-1].shift < source->shift)) {
      source = &hole[-1];
    }
    if (source == nullptr) return;
    for (; hole != end; ++hole) hole->colour = source->colour;
  }
}

}  // namespace

std::vector<ViewPixel> render_row(const std::uint8_t* pixels, int channels,
                                  std::span<const float> shifts) {
  const auto width = static_cast<int>(shifts.size());
  const int colour_step = channels < 3 ? 0 : 1;
  std::vector<ViewPixel> row(width);
  // Draws the half of pixel x that faces `side`, shaded towards the neighbour if they are joined.
  const auto draw_half = [&](int x, int side) {
    int other = x + side;
    if (other < 0 || other >= width || !(std::abs(shifts[other] - shifts[x]) < 1)) other = x;
    const double centre = x - static_cast<double>(shifts[x]);
    const double span = side - static_cast<double>(shifts[other] - shifts[x]);
    const double first = std::max(std::ceil(std::min(centre, centre + span / 2)), 0.0);
    const double last = std::min(std::max(centre, centre + span / 2), width - 1.0);
    if (first > last) return;
    for (auto u = static_cast<int>(first); u <= last; ++u) {
      const auto along = static_cast<float>((u - centre) / span);
      const float shift = shifts[x] + along * (shifts[other] - shifts[x]);
      if (row[u].drawn && row[u].shift >= shift) continue;
      row[u] = {{}, shift, true};
      for (int c = 0; c < 3; ++c) {
        const float own = pixels[x * channels + c * colour_step];
        row[u].colour[c] = own + along * (pixels[other * channels + c * colour_step] - own);
      }
    }
  };
  for (int x = 0; x < width; ++x) {
    if (!std::isfinite(shifts[x])) continue;
    draw_half(x, -1);
    draw_half(x, 1);
  }
  fill_holes(row);
  return row;
}

}  // namespace smalti::depth_scores
