// Where the samples of a small depth map lie in its guide.
#include <fmt/format.h>

#include <cstdlib>

#include "methods/depth/enlarge.h"
#include "smalti/error.h"

namespace smalti::depth {
namespace {

/// A depth map of nearly the guide's size has more likely been cropped or padded than scaled.
constexpr double kLeastStep = 1.2;

Axis centred_axis(double step) { return {step, (step - 1) / 2}; }

/// Whether the mean of some values is clearly above 0.
class Evidence {
 public:
  void add(double value) {
    sum_ += value;
    squares_ += value * value;
  }
  bool clear() const { return sum_ > 1.5 * std::sqrt(squares_); }

 private:
  double sum_ = 0;
  double squares_ = 0;
};

/// How far the colour changes between samples (x, y) and (x + dx, y + dy), beyond what it does
/// between the pairs on either side.
double colour_step(PictureView guide, const Grid& grid, int x, int y, int dx, int dy) {
  const auto change = [&](int i) {
    return std::log(8 + colour_distance(guide, grid.x.pixel_of(x + i * dx, guide.width),
                                        grid.y.pixel_of(y + i * dy, guide.height),
                                        grid.x.pixel_of(x + (i + 1) * dx, guide.width),
                                        grid.y.pixel_of(y + (i + 1) * dy, guide.height)));
  };
  return change(0) - (change(-1) + change(1)) / 2;
}

template <class T>
std::optional<Grid> align(ImageView<const T> depth, bool holes, float unit, PictureView guide,
                          const Grid& centred) {
  constexpr int kEnoughEdges = 16;
  constexpr int kMostSamples = 1 << 17;
  const Grid first{{centred.x.step, 0}, {centred.y.step, 0}};
  const Grid middle{{centred.x.step, std::floor(centred.x.step / 2)},
                    {centred.y.step, std::floor(centred.y.step / 2)}};
  int edges = 0;
  int sharp = 0;
  Evidence for_first;
  const int rows_apart = static_cast<int>(depth.pixels() / kMostSamples) + 1;
  for (int y = 1; y + 2 < depth.height; y += rows_apart) {
    for (int x = 1; x + 2 < depth.width; ++x) {
      for (const auto& [dx, dy] : {std::pair(1, 0), std::pair(0, 1)}) {
        const auto at = [&, dx = dx, dy = dy](int i) -> float {
          return depth(x + i * dx, y + i * dy);
        };
        const float jump = std::abs(at(1) - at(0));
        const float beside = std::max(std::abs(at(0) - at(-1)), std::abs(at(2) - at(1)));
        if (!(jump > 3 * unit && jump > beside && std::isfinite(jump))) continue;
        if (holes && !(at(-1) > 0 && at(0) > 0 && at(1) > 0 && at(2) > 0)) continue;
        ++edges;
        if (beside < 0.15F * jump) ++sharp;
        if (beside > 0.5F * jump) continue;
        for_first.add(colour_step(guide, first, x, y, dx, dy) -
                      colour_step(guide, middle, x, y, dx, dy));
      }
    }
  }
  if (edges < kEnoughEdges) return std::nullopt;
  if (for_first.clear()) return first;
  // Averaging leaves a value between the two surfaces at most edges.
  if (sharp < 0.45 * edges) return centred;
  return centred.x.step == std::floor(centred.x.step) ? middle : centred;
}

}  // namespace

Grid centred_grid(int width, int height, PictureView guide) {
  if (width == guide.width && height == guide.height) return {};
  const double across = 1.0 * guide.width / width;
  const double down = 1.0 * guide.height / height;
  const double step = width > height ? across : down;
  // A whole factor may have left part of a block over. Of two that fit, a power of two is likelier.
  const bool exact = across == down && step == std::floor(step);
  const double first = exact ? step : std::exp2(std::round(std::log2(step)));
  for (const double whole : {first, std::round(step), std::ceil(step), std::floor(step)}) {
    if (whole >= 2 && std::abs(guide.width - whole * width) < whole &&
        std::abs(guide.height - whole * height) < whole) {
      return {centred_axis(whole), centred_axis(whole)};
    }
  }
  if (std::min(across, down) >= kLeastStep && std::abs(guide.width / step - width) <= 1 &&
      std::abs(guide.height / step - height) <= 1) {
    return {centred_axis(across), centred_axis(down)};
  }
  throw InputError(fmt::format(
      "the depth is {} x {} pixels and the guide {} x {}; the depth must have the guide's size, or "
      "its shape and be at least {} times smaller",
      width, height, guide.width, guide.height, kLeastStep));
}

std::optional<Grid> align_grid(const Source& depth, bool holes, float unit, PictureView guide,
                               const Grid& centred) {
  return std::visit([&](auto view) { return align(view, holes, unit, guide, centred); }, depth);
}

void sample_guide(PictureView guide, const Grid& grid, ImageView<std::uint8_t> out) {
  for (int y = 0; y < out.height; ++y) {
    const int row = grid.y.pixel_of(y, guide.height);
    for (int x = 0; x < out.width; ++x) {
      const std::uint8_t* pixel = &guide(grid.x.pixel_of(x, guide.width), row);
      for (int c = 0; c < guide.channels; ++c) out(x, y, c) = pixel[c];
    }
  }
}

}  // namespace smalti::depth
