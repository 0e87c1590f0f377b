// The files of viewer/, and Leaflet, as they were built into the program.
#pragma once

#include <optional>
#include <string_view>

#include "workflows/view/view.h"

namespace smalti::view {

std::optional<Reply> find_page(std::string_view name);

}  // namespace smalti::view
