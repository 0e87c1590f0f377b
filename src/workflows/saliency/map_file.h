// Maps and masks, in the many forms that people save them in. Colour profiles are ignored: the
// samples are scores or labels.
#pragma once

#include <cstdint>
#include <filesystem>

#include "smalti/image.h"

namespace smalti {

/// One channel, from 0 for background to 255. Throws InputError for a file that cannot be read,
/// that holds NaN, or that is in many colours, as a photo or a heat map is.
Image<std::uint8_t> read_map(const std::filesystem::path& path);

/// The same, but where no level is above 128, the levels are labels and all but 0 become 255.
Image<std::uint8_t> read_mask(const std::filesystem::path& path);

}  // namespace smalti
