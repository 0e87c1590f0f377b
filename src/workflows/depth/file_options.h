// The options that are kept as text.
#pragma once

#include <string_view>
#include <utility>

#include "io/video/video_format.h"
#include "smalti/filter_files.h"

namespace smalti::filter_files {

/// Each throws InputError for a text that is not valid.
std::pair<int, int> parse_size(std::string_view name, std::string_view text);
Fraction parse_rate(std::string_view text);

/// The guide's hints, with the input's size and bits where it has none of its own.
InputHints inherit(InputHints guide, const InputHints& input);

}  // namespace smalti::filter_files
