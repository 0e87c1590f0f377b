// Taking the couch and the head rest out of a CT.
#pragma once

#include "workflows/synthesis/pair.h"

namespace smalti::synthesis {

/// The pair's CT, with air in place of all that is not the subject. A CT on a grid of its own is
/// also cut down to the source's field of view.
Volume without_clutter(const Pair& pair);

}  // namespace smalti::synthesis
