// Control maps: how much each superpixel looks like an object, from 0 to 1.
#pragma once

#include "methods/saliency/graph/graph.h"
#include "methods/saliency/regions.h"

namespace smalti::salient {

class BackEnd;

struct PublishedTerms {
  /// The thesis's Eq. 3.50. The weights are exp(-distance^2 / scale), and the values their square
  /// roots.
  Graph graph;
  /// If it is wanted: contrast with the surroundings, times nearness to the centre (Eq. 3.56 and
  /// 3.57).
  Values control;
};

PublishedTerms published_terms(const Regions& regions, int neighbours, float scale,
                               bool want_control, BackEnd& back_end);

/// From how each superpixel relates to the picture's border and centre. docs/saliency.md lists the
/// steps.
Values default_control(const LabImage& lab, const Runs& runs, const Regions& regions,
                       const Graph& adjacent);

}  // namespace smalti::salient
