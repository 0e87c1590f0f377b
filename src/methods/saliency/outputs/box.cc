#include "methods/saliency/outputs/box.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/option_types.h"
#include "smalti/saliency.h"

namespace smalti {
namespace {

/// Where a window of this length holds the most; among equals, the nearest to `wanted`.
int best_window(const std::vector<int>& counts, int length, int wanted) {
  std::int64_t held = std::accumulate(counts.begin(), counts.begin() + length, std::int64_t{0});
  std::int64_t most = held;
  int best = 0;
  for (int start = 1; start + length <= std::ssize(counts); ++start) {
    held += counts[start + length - 1] - counts[start - 1];
    if (held > most || (held == most && std::abs(start - wanted) < std::abs(best - wanted))) {
      most = held;
      best = start;
    }
  }
  return best;
}

}  // namespace

std::optional<Rectangle> salient::object_box(ImageView<const std::uint8_t> map) {
  std::vector<std::uint8_t> peaks(map.width);
  int top = map.height;
  int bottom = 0;
  for (int y = 0; y < map.height; ++y) {
    const std::uint8_t* __restrict row = map.row(y);
    std::uint8_t* __restrict columns = peaks.data();
    std::uint8_t peak = 0;
    for (int x = 0, width = map.width; x < width; ++x) {
      peak = std::max(peak, row[x]);
      columns[x] = std::max(columns[x], row[x]);
    }
    if (!on_object(peak)) continue;
    top = std::min(top, y);
    bottom = y + 1;
  }
  if (bottom == 0) return std::nullopt;
  const auto left = std::ranges::find_if(peaks, on_object);
  const auto right = std::find_if(peaks.rbegin(), peaks.rend(), on_object).base();
  return Rectangle{static_cast<int>(left - peaks.begin()), top, static_cast<int>(right - left),
                   bottom - top};
}

Image<std::uint8_t> object_mask(const SaliencyResult& result) {
  Image<std::uint8_t> mask(result.map.width(), result.map.height());
  std::ranges::transform(result.map.samples(), mask.samples().begin(),
                         [](std::uint8_t value) { return salient::on_object(value) ? 255 : 0; });
  return mask;
}

std::optional<Rectangle> best_crop(const SaliencyResult& result, double aspect) {
  if (!(aspect > 0 && std::isfinite(aspect))) {
    reject_option("aspect", "a positive ratio", fmt::to_string(aspect));
  }
  if (!result.box) return std::nullopt;
  const Rectangle box = *result.box;
  const ImageView<const std::uint8_t> map = result.map;
  std::vector<int> columns(map.width);
  std::vector<int> rows(map.height);
  for (int y = box.y; y < box.y + box.height; ++y) {
    const std::uint8_t* row = map.row(y);
    for (int x = box.x; x < box.x + box.width; ++x) columns[x] += salient::on_object(row[x]);
    rows[y] =
        static_cast<int>(std::count_if(row + box.x, row + box.x + box.width, salient::on_object));
  }
  const auto fit = [](double wanted, int most) {
    return static_cast<int>(std::clamp(std::round(wanted), 1.0, static_cast<double>(most)));
  };
  const int width = fit(map.height * aspect, map.width);
  const int height = fit(map.width / aspect, map.height);
  return Rectangle{best_window(columns, width, box.x + (box.width - width) / 2),
                   best_window(rows, height, box.y + (box.height - height) / 2), width, height};
}

}  // namespace smalti
