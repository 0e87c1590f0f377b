// How files end, for the containers whose demuxers take any end for the right one.
#pragma once

#include <string_view>

#include "io/video/byte_stream.h"

namespace smalti::video {

/// False if the file, in FFmpeg's format of this name, is known to stop before its last part does.
bool ends_properly(std::string_view format, const ByteSource& file);

}  // namespace smalti::video
