#include "check.h"

namespace smalti::check {

void check_depth(Table&) {}

Sources depth_sources(const gpu::Limits&) { return {}; }

}  // namespace smalti::check
