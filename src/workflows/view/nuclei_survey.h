// Every nucleus in 28 bytes of memory, so that statistics and maps can follow a slider. Viewports
// come from here too: the file's rows run across the whole slide, so its index would read more
// pages for one viewport the wider the slide is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <vector>

#include "core/execution.h"
#include "io/nuclei/fields.h"
#include "smalti/context.h"
#include "smalti/image.h"

namespace smalti::view {

/// It gives nuclei as rounded() does, but without their haematoxylin and score.
class NucleiSurvey {
 public:
  NucleiSurvey(const std::filesystem::path& result, const Context& context);

  template <class Visit>
  void for_each(const Context& context, const Visit& visit) const {
    for (const Band& band : bands_) {
      throw_if_cancelled(context);
      for (const Entry& entry : band.entries) visit(entry.nucleus());
    }
  }

  /// In order, up to `most` of those that would reach into the pixels if they were squares of
  /// their major axes.
  std::vector<Nucleus> near(const Rectangle& pixels, std::size_t most) const;

 private:
  /// In the parts that files keep.
  struct Entry {
    std::int32_t x, y, major, minor, angle, area, eccentricity;

    Nucleus nucleus() const {
      return {1.0 * x / kPixelScale,          1.0 * y / kPixelScale,    1.0 * major / kPixelScale,
              1.0 * minor / kPixelScale,      1.0 * angle / kFineScale, 1.0 * area / kAreaScale,
              1.0 * eccentricity / kFineScale};
    }
    std::int64_t reach() const { return std::max(major, minor); }
  };

  /// Rows that follow each other, which a result has from top to bottom.
  struct Band {
    std::vector<Entry> entries;
    std::int64_t top = std::numeric_limits<std::int64_t>::max();
    std::int64_t bottom = std::numeric_limits<std::int64_t>::min();
  };

  std::vector<Band> bands_;
};

}  // namespace smalti::view
