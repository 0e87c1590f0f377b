#include "check.h"

namespace smalti::check {

void check_nuclei(Table&) {}

Sources nuclei_sources(const gpu::Limits&) { return {}; }

}  // namespace smalti::check
