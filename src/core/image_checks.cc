#include "core/image_checks.h"

#include <fmt/format.h>

#include "smalti/error.h"

namespace smalti {

void require_image_size(std::int64_t width, std::int64_t height, std::string_view what) {
  if (width < 1 || height < 1) throw InputError(fmt::format("{} has no pixels", what));
  if (width > kMaxSide || height > kMaxSide || width * height > kMaxPixels) {
    throw InputError(
        fmt::format("{} is {} x {} pixels, and the limit is {} megapixels, or {} on a side", what,
                    width, height, kMaxPixels / 1'000'000, kMaxSide));
  }
}

void require_channels(int channels, int most, std::string_view what) {
  if (channels < 1 || channels > most) {
    throw InputError(fmt::format("{} has {} channels, but must have {}", what, channels,
                                 most == 1 ? "1" : fmt::format("1 to {}", most)));
  }
}

}  // namespace smalti
