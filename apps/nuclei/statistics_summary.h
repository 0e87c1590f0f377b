// How `smalti nuclei` prints its statistics.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "command.h"
#include "smalti/nuclei_statistics.h"

namespace smalti {

inline std::string describe_limits(const GradeOptions& options) {
  std::vector<std::string> limits;
  if (!options.region.empty()) limits.push_back(fmt::format("in {}", options.region));
  if (!options.normal_region.empty()) limits.emplace_back("outside the normal region");
  if (options.min_area) limits.push_back(fmt::format("of at least {} um^2", *options.min_area));
  if (options.max_elongation) {
    limits.push_back(fmt::format("at most {} times as long as wide", *options.max_elongation));
  }
  return limits.empty() ? "every nucleus, of any cell type"
                        : fmt::format("those {}", fmt::join(limits, ", "));
}

/// In rows of 10 um^2, the last of which takes all from 100 up.
inline std::string draw_histogram(const SizeDistribution& sizes) {
  constexpr std::size_t kRowArea = 10;
  constexpr std::size_t kLastRow = 10;
  constexpr int kLongestBar = 40;
  std::vector<std::int64_t> rows;
  for (std::size_t i = 0; i < sizes.histogram.size(); ++i) {
    rows.resize(std::min(i * SizeDistribution::kBinArea / kRowArea, kLastRow) + 1);
    rows.back() += sizes.histogram[i];
  }
  const std::int64_t most = std::ranges::max(rows);
  std::string text;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string range = i == kLastRow
                                  ? fmt::format("{}+", i * kRowArea)
                                  : fmt::format("{}-{}", i * kRowArea, (i + 1) * kRowArea);
    const std::string bar((rows[i] * kLongestBar + most / 2) / most, '#');
    text += fmt::format("{:>18} {:<{}} {}\n", range, bar, kLongestBar, rows[i]);
  }
  return text;
}

inline void add_sizes(const SizeDistribution& sizes, Summary& summary) {
  summary.json["area"] = {{"mean", sizes.mean},
                          {"p5", sizes.p5},
                          {"p25", sizes.p25},
                          {"median", sizes.median},
                          {"p75", sizes.p75},
                          {"p95", sizes.p95},
                          {"bin_width", SizeDistribution::kBinArea},
                          {"histogram", sizes.histogram}};
  summary.text +=
      fmt::format("  area      median {:.1f} um^2, quartiles {:.1f} and {:.1f}, mean {:.1f}\n{}",
                  sizes.median, sizes.p25, sizes.p75, sizes.mean, draw_histogram(sizes));
}

inline void add_grade(const NuclearGrade& grade, const GradeOptions& options, Summary& summary) {
  summary.json["grade"] = grade.grade;
  summary.json["enlarged"] = grade.enlarged;
  summary.json["enlarged_share"] = grade.share;
  summary.json["normal_area"] = grade.normal_area;
  summary.json["normal_nuclei"] = grade.normal_nuclei;
  summary.text += fmt::format(
      "  normal    {} um^2, {}\n"
      "  enlarged  {}, {:.1f}% of those counted, are over {} times that\n"
      "  grade     {} of 3, by nuclear size alone; for research, not for diagnosis\n",
      grade.normal_area,
      grade.normal_nuclei == 0 ? "as given"
                               : fmt::format("the median of {} nuclei in {}", grade.normal_nuclei,
                                             options.normal_region),
      grade.enlarged, 100 * grade.share, options.factor, grade.grade);
}

inline void add_statistics(const NucleiStatistics& statistics, const GradeOptions& options,
                           Summary& summary) {
  const std::string limits = describe_limits(options);
  summary.json["nuclei"] = statistics.nuclei;
  summary.json["counted"] = statistics.counted;
  summary.json["counted_limits"] = limits;
  summary.json["area"] = nullptr;
  summary.json["enlarged_above"] = or_null(statistics.enlarged_above);
  summary.json["grade"] = nullptr;
  summary.json["earlier_regions"] = statistics.earlier_regions;
  for (const std::string& region : statistics.earlier_regions) {
    summary.text += fmt::format("  region    only the nuclei in {} were kept\n", region);
  }
  for (const std::string& warning : statistics.warnings) summary.warnings.push_back(warning);
  summary.text += fmt::format("  nuclei    {}\n  counted   {}: {}\n", statistics.nuclei,
                              statistics.counted, limits);
  if (statistics.sizes) add_sizes(*statistics.sizes, summary);
  if (statistics.grade) {
    add_grade(*statistics.grade, options, summary);
  } else if (statistics.grade_failure.empty()) {
    summary.text += "  grade     none without --normal-area or --normal-region\n";
  } else {
    summary.failures.push_back(statistics.grade_failure);
  }
}

}  // namespace smalti
