// What the statistics and the maps need of every nucleus, in 16 bytes of memory each, so that they
// can follow a slider.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>

#include "io/nuclei/fields.h"
#include "smalti/context.h"

namespace smalti::view {

class NucleiSurvey {
 public:
  NucleiSurvey(const std::filesystem::path& result, const Context& context);

  /// Calls visit(nucleus) for each. Only the centre, the area and the eccentricity are set, as
  /// rounded() gives them.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Entry& entry : entries_) {
      visit(Nucleus{.x = 1.0 * entry.x / kPixelScale,
                    .y = 1.0 * entry.y / kPixelScale,
                    .area = 1.0 * entry.area / kAreaScale,
                    .eccentricity = 1.0 * entry.eccentricity / kFineScale});
    }
  }

 private:
  struct Entry {
    std::int32_t x;
    std::int32_t y;
    std::int32_t area;
    std::int32_t eccentricity;
  };

  std::deque<Entry> entries_;
};

}  // namespace smalti::view
