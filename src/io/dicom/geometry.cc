#include "io/dicom/geometry.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "io/dicom/stacks.h"
#include "io/dicom/vector.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

std::string name_of(const Slice& slice) {
  const std::string file = slice.image->path.filename();
  return slice.image->frames > 1 ? fmt::format("frame {} of {}", slice.frame + 1, file) : file;
}

bool about_equal(double a, double b) { return std::abs(a - b) <= 0.1 * std::min(a, b); }

/// Scanners change the gap between blocks of slices, so a gap counts as intended where three in a
/// row are equal. For each gap, the nearest such one before it or at it; 0 if there is none.
std::vector<double> regular_before(const std::vector<double>& gaps) {
  std::vector<double> regular(gaps.size());
  for (std::size_t i = 2; i < gaps.size(); ++i) {
    const bool ends_run = about_equal(gaps[i], gaps[i - 1]) && about_equal(gaps[i], gaps[i - 2]);
    regular[i] = ends_run ? gaps[i] : regular[i - 1];
    if (ends_run) regular[i - 1] = regular[i - 2] = gaps[i];
  }
  return regular;
}

/// Returns the narrowest gap that the scanner intended.
double check_gaps(std::span<const Slice> slices, const std::vector<double>& gaps) {
  const std::vector<double> before = regular_before(gaps);
  std::vector<double> after = regular_before({gaps.rbegin(), gaps.rend()});
  std::ranges::reverse(after);
  double narrowest = std::ranges::max(before);
  for (const double gap : before) narrowest = gap > 0 ? std::min(narrowest, gap) : narrowest;
  const bool any_regular = narrowest > 0;
  if (!any_regular) narrowest = std::ranges::min(gaps);

  const auto numbers_skipped = [&](std::size_t i) {
    return std::abs(slices[i + 1].image->instance_number - slices[i].image->instance_number) - 1;
  };
  std::size_t consecutive = 0;
  for (std::size_t i = 0; i < gaps.size(); ++i) consecutive += numbers_skipped(i) == 0 ? 1 : 0;

  constexpr double kWide = 1.8;
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const double steps = gaps[i] / narrowest;
    const bool by_number = 2 * consecutive >= gaps.size() && numbers_skipped(i) > 0;
    const bool by_gap = any_regular ? gaps[i] > kWide * std::max(before[i], after[i])
                                    : std::abs(steps - std::round(steps)) < 0.05;
    if (steps > kWide && (by_number || by_gap)) {
      throw InputError(fmt::format(
          "a slice is missing between {} and {}: they lie {:.3g} mm apart, and others {:.3g} mm. "
          "Export the series again, or keep only the slices on one side of the gap",
          name_of(slices[i]), name_of(slices[i + 1]), gaps[i], narrowest));
    }
  }
  return narrowest;
}

}  // namespace

Geometry find_geometry(std::span<const Slice> slices) {
  const Slice& first = slices.front();
  const int count = static_cast<int>(slices.size());
  Geometry geometry{{{first.image->width, first.image->height, count}}};
  for (int axis = 0; axis < 2; ++axis) {
    set_column(geometry.grid, axis, times(first.axes[axis], first.spacing[axis]));
  }
  set_column(geometry.grid, 3, first.position);
  if (count == 1) {
    const double thickness = first.thickness > 0 ? first.thickness : 1;
    set_column(geometry.grid, 2, times(unit(cross(first.axes[0], first.axes[1])), thickness));
    return geometry;
  }

  std::vector<double> gaps;
  for (int i = 1; i < count; ++i) {
    gaps.push_back(depth(slices[i], first) - depth(slices[i - 1], first));
    if (gaps.back() > kSamePosition) continue;
    throw InputError(fmt::format("{} and {} are different images at one position; remove one",
                                 name_of(slices[i - 1]), name_of(slices[i])));
  }
  const double length = depth(slices.back(), first) - depth(first, first);
  const double mean_gap = length / (count - 1);
  const Point span = minus(slices.back().position, first.position);
  // Some scanners round positions to 0.1 mm.
  constexpr double kRounding = 0.11;
  const double off_line = std::max(kRounding, 0.25 * std::ranges::min(first.spacing));
  const double off_step = std::max(0.01 * mean_gap, std::min(kRounding, 0.15 * mean_gap));
  bool even = true;
  std::vector<double> shares;
  for (int i = 0; i < count; ++i) {
    shares.push_back((depth(slices[i], first) - depth(first, first)) / length);
    even &= std::abs(shares[i] * length - i * mean_gap) <= off_step;
    const double off =
        norm(minus(minus(slices[i].position, first.position), times(span, shares[i])));
    if (off <= off_line) continue;
    throw InputError(fmt::format("{} lies {:.3g} mm to the side of the line from {} to {}",
                                 name_of(slices[i]), off, name_of(first), name_of(slices.back())));
  }

  int steps = count - 1;
  if (!even) {
    constexpr double kMostGrowth = 8;
    steps = static_cast<int>(std::clamp(std::round(length / check_gaps(slices, gaps)), 1.0 * steps,
                                        kMostGrowth * steps));
    for (const double share : shares) geometry.places.push_back(share * steps);
  }
  geometry.grid.size[2] = steps + 1;
  set_column(geometry.grid, 2, times(span, 1.0 / steps));
  return geometry;
}

}  // namespace smalti::dicom
