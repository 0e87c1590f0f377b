// Control maps: how much each superpixel looks like an object, from 0 to 1.
#pragma once

#include "methods/saliency/graph/graph.h"
#include "methods/saliency/regions.h"

namespace smalti::salient {

/// Contrast with the surroundings, times nearness to the centre (the thesis's Eq. 3.56 and 3.57).
Values published_control(const Regions& regions);

/// The thesis's graph (Eq. 3.50). The weights are exp(-distance^2 / scale), and the values their
/// square roots.
Graph feature_graph(const Regions& regions, int neighbours, float scale);

/// From how each superpixel relates to the picture's border and centre. docs/saliency.md lists the
/// steps.
Values default_control(const LabImage& lab, const Runs& runs, const Regions& regions,
                       const Graph& adjacent);

}  // namespace smalti::salient
