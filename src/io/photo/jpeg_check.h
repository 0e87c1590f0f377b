// Whether a JPEG that its decoder warns of can be used.
#pragma once

#include <filesystem>

namespace smalti::photo {

/// libjpeg only warns where it fills the rest with grey or with noise, but it also warns of
/// harmless things, such as padding or a missing end marker. libvips cannot tell the two apart, as
/// it stops at the first warning and has one log for all threads. This decodes the file again.
bool jpeg_has_all_pixels(const std::filesystem::path& path);

}  // namespace smalti::photo
