#include "workflows/nuclei_results/grader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "smalti/error.h"

namespace smalti {
namespace {

/// The median of fewer says too little about normal tissue to hang a grade on.
constexpr std::int64_t kFewestNormal = 10;

int grade_of(std::int64_t enlarged, std::int64_t counted) {
  if (100 * enlarged <= 30 * counted) return 1;
  return 100 * enlarged <= 60 * counted ? 2 : 3;
}

}  // namespace

std::optional<Region> read_optional_region(const std::string& path, const NucleiSource& source) {
  if (path.empty()) return std::nullopt;
  return read_region(path, source);
}

Grader::Grader(const GradeOptions& options, const NucleiSource& source)
    : Grader(options, source, read_optional_region(options.region, source),
             read_optional_region(options.normal_region, source)) {}

Grader::Grader(GradeOptions options, const NucleiSource& source, std::optional<Region> region,
               std::optional<Region> normal_region)
    : options_(std::move(options)),
      region_(std::move(region)),
      normal_region_(std::move(normal_region)),
      found_as_published_(std::ranges::count(source.values_of("preset"), "paper") > 0) {
  validate(option_table(options_));
  if (options_.normal_area && normal_region_) {
    throw InputError("give --normal-area or --normal-region, not both");
  }
}

bool Grader::needs(const Rectangle& pixels) const {
  return normal_region_ && normal_region_->may_touch(pixels);
}

Grader::Role Grader::role_of(const Nucleus& nucleus, bool kept) const {
  if (options_.min_area && nucleus.area < *options_.min_area) return Role::kNone;
  if (const std::optional<double> most = options_.max_elongation) {
    // From the eccentricity, which is that on the slide even if pixels are not square.
    if (nucleus.eccentricity * nucleus.eccentricity > 1 - 1 / (*most * *most)) return Role::kNone;
  }
  if (normal_region_ && normal_region_->contains(nucleus.x, nucleus.y)) return Role::kNormal;
  if (!kept || (region_ && !region_->contains(nucleus.x, nucleus.y))) return Role::kNone;
  return Role::kCounted;
}

void Grader::add(std::int64_t kept, std::span<const double> counted,
                 std::span<const double> normal) {
  kept_ += kept;
  for (const double area : counted) counted_.add(area);
  for (const double area : normal) normal_.add(area);
}

bool Grader::add(const Nucleus& nucleus, bool kept) {
  const Role role = role_of(nucleus, kept);
  if (kept) ++kept_;
  if (role != Role::kNone) (role == Role::kCounted ? counted_ : normal_).add(nucleus.area);
  return role == Role::kCounted;
}

NucleiStatistics Grader::statistics() const {
  NucleiStatistics result{.nuclei = kept_, .counted = counted_.total()};
  std::optional<double> normal_area = options_.normal_area;
  if (normal_.total() >= kFewestNormal) {
    normal_area = normal_.percentile(50);
  } else if (normal_region_) {
    result.grade_failure =
        fmt::format("there is no grade: {} holds {} nuclei within the limits, and needs {} or more",
                    options_.normal_region, normal_.total(), kFewestNormal);
  }
  if (result.counted == 0) {
    if (normal_area) {
      result.grade_failure =
          fmt::format("there is no grade: none of the {} nuclei is within the limits{}", kept_,
                      normal_region_ ? " and outside the normal region" : "");
    }
    return result;
  }
  result.sizes = counted_.distribution();
  const double threshold = options_.factor * normal_area.value_or(result.sizes->median);
  result.enlarged_above = threshold;
  if (normal_area) {
    const std::int64_t enlarged = counted_.over(threshold);
    result.grade = {*normal_area, normal_.total(), enlarged,
                    static_cast<double>(enlarged) / static_cast<double>(result.counted),
                    grade_of(enlarged, result.counted)};
  }
  if (result.grade && found_as_published_) {
    result.warnings.emplace_back(
        "the nuclei were found with --preset paper, whose sizes are too small; grade with the "
        "default preset");
  }
  return result;
}

}  // namespace smalti
