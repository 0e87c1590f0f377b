// What makes two runs the same job, so that one may use the other's finished tiles.
#pragma once

#include <string>

#include "io/slide/layer.h"
#include "methods/nuclei/detector.h"
#include "workflows/nuclei/cell_mask.h"

namespace smalti::nuclei {

/// Differs once any of the slide's files has been written to or replaced, even by one of the same
/// size and date. It is the same on all machines that mount the files.
std::string slide_identity(const slide::Slide& slide);

/// Names all that a tile's result depends on. Threads and outputs have no part in it.
std::string job_key(const std::string& identity, const Detector& detector,
                    const slide::Layer& layer, const CellMask& region, const CellMask& tissue);

}  // namespace smalti::nuclei
