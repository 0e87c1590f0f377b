#include "check.h"

namespace smalti::check {

void check_saliency(Table&) {}

Sources saliency_sources(const gpu::Limits&) { return {}; }

}  // namespace smalti::check
