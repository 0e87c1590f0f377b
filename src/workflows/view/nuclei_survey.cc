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
    for (const Nucleus& n : nuclei) {
      entries_.push_back({parts(n.x, kPixelScale), parts(n.y, kPixelScale),
                          parts(n.area, kAreaScale), parts(n.eccentricity, kFineScale)});
    }
  }
}

}  // namespace smalti::view
