// The solver on a GPU.
#pragma once

#include "gpu/device.h"
#include "methods/saliency/graph/solver.h"

namespace smalti::salient {

/// solve(), in one launch unless that would be too long for Ctrl-C or a display's watchdog.
Solution solve_on(gpu::Device& device, const Graph& graph, const Values& control,
                  const Values& start, const Model& model, bool want_energy,
                  const Context& context);

}  // namespace smalti::salient
