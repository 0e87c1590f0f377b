#include "workflows/synthesis/source.h"

#include <fmt/format.h>

#include <utility>

#include "smalti/error.h"
#include "workflows/prepare/bias_field.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/registration.h"
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {

Source read_source(std::span<const std::filesystem::path> paths, bool aligned) {
  Volume volume = read_scan(paths[0]);
  Mask head = head_mask(volume);
  const bool is_ct = in_hounsfield_units(volume);
  if (!is_ct) correct_bias(volume, head);
  Distribution values(volume, head);
  if (values.empty()) throw InputError(paths[0].string() + ": no head was found in it");

  std::vector<Volume> others;
  for (const std::filesystem::path& path : paths.subspan(1)) {
    Volume other = read_scan(path);
    if (!same_grid(other.grid, volume.grid)) {
      const Registration fit = aligned ? Registration() : align_contrasts(volume, head, other);
      if (fit.failure) {
        throw InputError(fmt::format("{} could not be aligned with {}: {}", path.string(),
                                     paths[0].string(), *fit.failure));
      }
      constexpr double kLeastCoverage = 0.9;
      const Mask covered = field_of(other.grid, volume.grid, fit.to_moving);
      if (const double share = share_within(head, covered); share < kLeastCoverage) {
        throw InputError(fmt::format("{} covers only {:.0f}% of the head in {}", path.string(),
                                     100 * share, paths[0].string()));
      }
      other = resample(other, volume.grid, fit.to_moving, Interpolation::kLinear);
    }
    if (!in_hounsfield_units(other)) correct_bias(other, head);
    others.push_back(std::move(other));
  }
  return {std::move(volume), std::move(head), std::move(values), is_ct, std::move(others)};
}

float weight_of(const Volume& other, const Mask& head, const Source& target) {
  // Not the median: most of a head is mere noise in a Dixon fat image.
  const auto range = [](const Distribution& values) {
    return values.quantile(0.95) - values.quantile(0.05);
  };
  const float own = range(Distribution(other, head));
  return own > 0 ? range(target.values) / own : 0;
}

}  // namespace smalti::synthesis
