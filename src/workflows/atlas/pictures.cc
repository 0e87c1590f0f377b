#include "workflows/atlas/pictures.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/statistics.h"
#include "io/photo/panel_sheet.h"
#include "workflows/prepare/pyramid.h"

namespace smalti::synthesis {
namespace {

constexpr int kSide = 320;

using Colour = std::array<float, 3>;
constexpr Colour kGreen{0.2F, 1, 0.3F};
constexpr Colour kRed{1, 0.1F, 0.1F};
constexpr Colour kOrange{1, 0.6F, 0};

/// Through the head, with the subject's right or front on the right, and front or top upwards.
std::array<Grid, 3> planes_through(const Mask& head) {
  const Shape shape = shape_of(head);
  const double pixel = 3.5 * shape.radius / kSide;
  std::array<Grid, 3> planes;
  for (int normal = 0; normal < 3; ++normal) {
    const int across = normal == 0 ? 1 : 0;
    const int up = normal == 2 ? 1 : 2;
    Affine map{{}};
    map.rows[across][0] = pixel;
    map.rows[up][1] = -pixel;
    map.rows[normal][2] = pixel;
    for (int i = 0; i < 3; ++i) {
      map.rows[i][3] = shape.centre[i] - 0.5 * (kSide - 1) * (map.rows[i][0] + map.rows[i][1]);
    }
    // The midline shows little but fluid.
    if (normal == 0) map.rows[0][3] += 0.15 * shape.radius;
    planes[2 - normal] = {{kSide, kSide, 1}, map};
  }
  return planes;
}

/// The values that are drawn black and white.
std::array<float, 2> window_of(const Volume& volume) {
  std::vector<float> values;
  // A prime stride does not fall into step with the rows.
  const std::size_t stride = volume.voxels.size() > 2'000'000 ? 101 : 13;
  for (std::size_t i = 0; i < volume.voxels.size(); i += stride) values.push_back(volume.voxels[i]);
  const float black = quantile(values, 0.01);
  std::erase(values, black);
  return {black, values.empty() ? black + 1 : std::max(quantile(values, 0.995), black + 1e-6F)};
}

/// From 0 to 1, and 0 beyond the volume.
Volume slice(const Volume& volume, const std::array<float, 2>& window, const Grid& plane,
             const Registration& fit = {}) {
  Volume result = laid(volume, plane, fit, Interpolation::kLinear);
  const Mask covered = field_of(volume.grid, plane, fit.to_moving);
  for (std::size_t i = 0; i < result.voxels.size(); ++i) {
    const float grey = (result.voxels[i] - window[0]) / (window[1] - window[0]);
    result.voxels[i] = covered.voxels[i] != 0 ? std::clamp(grey, 0.0F, 1.0F) : 0;
  }
  return result;
}

/// Thin lines where the slice is steepest, from 0 to 1.
Volume edges(const Volume& grey) {
  Volume slope(grey.grid);
  Mask along_x(grey.grid);
  for_each_voxel({{1, 1, 0}, {kSide - 2, kSide - 2, 1}}, [&](int x, int y, int) {
    const float dx = grey(x + 1, y, 0) - grey(x - 1, y, 0);
    const float dy = grey(x, y + 1, 0) - grey(x, y - 1, 0);
    slope(x, y, 0) = std::hypot(dx, dy);
    along_x(x, y, 0) = std::abs(dx) > std::abs(dy);
  });
  std::vector<float> slopes = slope.voxels;
  const float strong = std::max(quantile(slopes, 0.96), 0.02F);
  Volume lines(grey.grid);
  for_each_voxel({{1, 1, 0}, {kSide - 2, kSide - 2, 1}}, [&](int x, int y, int) {
    const int dx = along_x(x, y, 0);
    const float here = slope(x, y, 0);
    if (here > slope(x - dx, y - 1 + dx, 0) && here >= slope(x + dx, y + 1 - dx, 0))
      lines(x, y, 0) = std::clamp(2 * here / strong - 1, 0.0F, 1.0F);
  });
  return lines;
}

std::vector<std::uint8_t> panel(const Volume& grey, const Volume& paint, const Colour& colour) {
  std::vector<std::uint8_t> samples;
  for (std::size_t i = 0; i < grey.voxels.size(); ++i) {
    for (const float part : colour) {
      samples.push_back(std::lround(255 * std::lerp(grey.voxels[i], part, paint.voxels[i])));
    }
  }
  return samples;
}

}  // namespace

void draw_pair(const std::filesystem::path& path, const Pair& pair, const Volume& cleaned,
               const AtlasContents& contents) {
  const std::string& from = contents.from[0];
  PanelSheet sheet{kSide, kSide, 1};
  sheet.captions = {from + ", and its mask",
                    contents.to + (contents.kind == OutputKind::kCt ? "; red was removed" : ""),
                    "edges of " + contents.to + " on " + from};
  const auto source_window = window_of(pair.source.volume);
  const auto output_window = window_of(pair.output);
  for (const Grid& plane : planes_through(pair.source.head)) {
    const Volume source = slice(pair.source.volume, source_window, plane);
    const Volume output = slice(cleaned, output_window, plane);
    Volume removed = slice(pair.output, output_window, plane);
    for (std::size_t i = 0; i < removed.voxels.size(); ++i)
      removed.voxels[i] = std::clamp(4 * (removed.voxels[i] - output.voxels[i]), 0.0F, 1.0F);
    Volume head(plane);
    std::ranges::copy(resample(pair.source.head, plane, {}).voxels, head.voxels.begin());
    sheet.panels.push_back(panel(source, edges(head), kGreen));
    sheet.panels.push_back(panel(output, removed, kRed));
    sheet.panels.push_back(panel(source, edges(output), kOrange));
  }
  write_panel_sheet(path, sheet);
}

void draw_in_common_space(const std::filesystem::path& path, const Template& common,
                          const Source& source, const Registration& fit) {
  PanelSheet sheet{kSide, kSide, 1, {"template", "subject", "edges of subject on template"}};
  const auto template_window = window_of(common.volume);
  const auto source_window = window_of(source.volume);
  for (const Grid& plane : planes_through(common.head)) {
    const Volume mean = slice(common.volume, template_window, plane);
    const Volume subject = slice(source.volume, source_window, plane, fit);
    const Volume plain(plane);
    sheet.panels.push_back(panel(mean, plain, {}));
    sheet.panels.push_back(panel(subject, plain, {}));
    sheet.panels.push_back(panel(mean, edges(subject), kOrange));
  }
  write_panel_sheet(path, sheet);
}

}  // namespace smalti::synthesis
