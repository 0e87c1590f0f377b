// Whether a JPEG that its decoder warns of can be used.
#pragma once

#include <cstdint>
#include <filesystem>

namespace smalti::photo {

/// libjpeg only warns where it fills the rest with grey or with noise, but it also warns of
/// harmless things, such as padding or a missing end marker. libvips cannot tell the two apart, as
/// it stops at the first warning and has one log for all threads. This decodes the file again.
bool jpeg_has_all_pixels(const std::filesystem::path& path);

/// False if the file is far too short for so many pixels. A progressive JPEG's decoder would first
/// fill gigabytes with zeros.
bool jpeg_could_hold(const std::filesystem::path& path, std::int64_t pixels);

}  // namespace smalti::photo
