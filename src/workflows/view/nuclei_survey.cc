#include "workflows/view/nuclei_survey.h"

#include <algorithm>

#include "core/execution.h"
#include "io/nuclei/database_reader.h"

namespace smalti::view {

NucleiSurvey::NucleiSurvey(const std::filesystem::path& result, const Context& context) {
  // No slide is large enough to reach the limits.
  const auto parts = [](double value, int scale) {
    return static_cast<std::int32_t>(
        std::clamp<std::int64_t>(to_parts(value, scale), INT32_MIN, INT32_MAX));
  };
  DatabaseReader reader(result);
  for (auto nuclei = reader.read(); !nuclei.empty(); nuclei = reader.read()) {
    throw_if_cancelled(context);
    Band& band = bands_.emplace_back();
    band.entries.reserve(nuclei.size());
    for (const Nucleus& n : nuclei) {
      const Entry entry{parts(n.x, kPixelScale),          parts(n.y, kPixelScale),
                        parts(n.semi_major, kPixelScale), parts(n.semi_minor, kPixelScale),
                        parts(n.angle, kFineScale),       parts(n.area, kAreaScale),
                        parts(n.eccentricity, kFineScale)};
      band.entries.push_back(entry);
      band.top = std::min(band.top, entry.y - entry.reach());
      band.bottom = std::max(band.bottom, entry.y + entry.reach());
    }
  }
}

std::vector<Nucleus> NucleiSurvey::near(const Rectangle& pixels, std::size_t most) const {
  const auto parts = [](std::int64_t whole) { return whole * kPixelScale; };
  const std::int64_t left = parts(pixels.x);
  const std::int64_t top = parts(pixels.y);
  const std::int64_t width = parts(pixels.width);
  const std::int64_t height = parts(pixels.height);
  // One comparison, which a processor predicts well when few are near.
  const auto meets = [](std::int64_t offset, std::int64_t reach, std::int64_t length) {
    return static_cast<std::uint64_t>(offset + reach) <
           static_cast<std::uint64_t>(length + 2 * reach);
  };
  std::vector<Nucleus> found;
  for (const Band& band : bands_) {
    if (band.bottom < top || band.top >= top + height) continue;
    for (const Entry& entry : band.entries) {
      const std::int64_t reach = entry.reach();
      if (!meets(entry.x - left, reach, width) || !meets(entry.y - top, reach, height)) continue;
      if (found.size() == most) return found;
      found.push_back(entry.nucleus());
    }
  }
  return found;
}

}  // namespace smalti::view
