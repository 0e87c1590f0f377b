// What makes two runs the same job, so that one may use the other's finished tiles.
#pragma once

#include <string>

#include "io/slide/layer.h"
#include "methods/nuclei/detector.h"
#include "workflows/nuclei/cell_mask.h"

namespace smalti::nuclei {

/// It changes whenever the same slide and detector may give other tiles.
std::string search_version();

/// Names all that a tile's result depends on. Threads and outputs have no part in it.
/// `identity` is that of the slide's files.
std::string job_key(const std::string& identity, const Detector& detector,
                    const slide::Layer& layer, const CellMask& region, const CellMask& tissue);

}  // namespace smalti::nuclei
