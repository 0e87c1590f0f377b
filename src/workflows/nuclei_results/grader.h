// The statistics of a stream of nuclei.
#pragma once

#include <optional>
#include <span>

#include "io/nuclei/region.h"
#include "smalti/nuclei_statistics.h"
#include "workflows/nuclei_results/area_counts.h"

namespace smalti {

/// read_region(), or nothing for an empty path.
std::optional<Region> read_optional_region(const std::string& path, const NucleiSource& source);

class Grader {
 public:
  /// Reads the regions. Throws InputError for options that contradict each other.
  Grader(const GradeOptions& options, const NucleiSource& source);
  /// With regions that are read already. The options' paths only name them in messages.
  Grader(GradeOptions options, const NucleiSource& source, std::optional<Region> region,
         std::optional<Region> normal_region);

  /// Whether the normal region may reach into these pixels.
  bool needs(const Rectangle& pixels) const;

  enum class Role { kNone, kCounted, kNormal };
  /// Ask it of every nucleus, rounded(), since those that are not `kept` for the outputs may still
  /// be normal tissue.
  Role role_of(const Nucleus& nucleus, bool kept) const;

  /// How many more were kept, and the areas of those with each role.
  void add(std::int64_t kept, std::span<const double> counted, std::span<const double> normal);
  /// Both, for one nucleus. Returns whether it is counted.
  bool add(const Nucleus& nucleus, bool kept);

  NucleiStatistics statistics() const;

 private:
  GradeOptions options_;
  std::optional<Region> region_;
  std::optional<Region> normal_region_;
  bool found_as_published_;
  std::int64_t kept_ = 0;
  AreaCounts counted_;
  AreaCounts normal_;
};

}  // namespace smalti
