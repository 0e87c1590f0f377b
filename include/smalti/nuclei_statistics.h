// The sizes of a slide's nuclei, the share that are enlarged, and the grade that follows from it.
// For research, not for diagnosis. Areas are in square micrometres, to a hundredth, as in the CSV.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "smalti/options.h"

namespace smalti {

/// Regions are GeoJSON files, and hold the nuclei whose centres lie in their polygons. Nothing here
/// changes which nuclei are written.
struct GradeOptions {
  /// The area of a normal nucleus. Without this or `normal_region` there is no grade.
  std::optional<double> normal_area;
  /// Normal tissue. The median of its nuclei, within the limits of area and elongation, is the
  /// normal area. They are not counted themselves.
  std::string normal_region;
  /// A nucleus is enlarged if its area is over this many times the normal area.
  double factor = 1.5;
  /// Limits on what is counted, to leave out lymphocytes and stromal cells.
  std::string region;
  std::optional<double> min_area;
  std::optional<double> max_elongation;  ///< The major axis over the minor.
};

OptionTable option_table(GradeOptions& options);

struct SizeDistribution {
  static constexpr int kBinArea = 5;

  double mean = 0;
  /// Each is the least area that this percentage of the nuclei do not exceed.
  double p5 = 0;
  double p25 = 0;
  double median = 0;
  double p75 = 0;
  double p95 = 0;
  /// Bin i counts areas from i * kBinArea up to the next bin's. The last is not empty.
  std::vector<std::int64_t> histogram;
};

struct NuclearGrade {
  double normal_area = 0;
  /// How many nuclei the normal area is the median of; 0 if it was given.
  std::int64_t normal_nuclei = 0;
  std::int64_t enlarged = 0;
  double share = 0;  ///< Of the counted nuclei, from 0 to 1.
  int grade = 1;     ///< 1 for a share up to 30%, 2 up to 60%, else 3.
};

struct NucleiStatistics {
  std::int64_t nuclei = 0;   ///< All that were written.
  std::int64_t counted = 0;  ///< Those within the limits, which the rest is about.
  std::optional<SizeDistribution> sizes;
  /// Larger nuclei are enlarged: the factor times the normal area or, with none, times the median.
  std::optional<double> enlarged_above;
  std::optional<NuclearGrade> grade;
  /// Why there is no grade although one was asked for; else empty.
  std::string grade_failure;
  /// The regions that a converted result was already limited to.
  std::vector<std::string> earlier_regions;
  std::vector<std::string> warnings;
};

}  // namespace smalti
