// From clusters, which may be in pieces, to connected superpixels.
#pragma once

#include <cstdint>
#include <vector>

#include "methods/saliency/pixels/lab.h"
#include "methods/saliency/slic/runs.h"

namespace smalti::salient {

/// Two things that touch.
struct Contact {
  std::int32_t first;
  std::int32_t second;
};

struct Connection {
  int count = 0;
  std::vector<Contact> contacts;  ///< Every pair of superpixels that touch, some more than once.
};

/// What being small adds to a neighbour's squared distance in colour. Small pieces that join each
/// other may add up to a superpixel that nobody asked for.
constexpr int kSmallHandicap = (20 * kLabScale) * (20 * kLabScale);

/// Makes each 4-connected piece a superpixel, and relabels the runs in the order of first pixels. A
/// piece of under `least_area` pixels joins the neighbour that is nearest in colour, with a
/// preference for large ones.
Connection connect(const LabImage& lab, int least_area, Runs& runs);

}  // namespace smalti::salient
