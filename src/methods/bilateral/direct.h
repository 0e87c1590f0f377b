// The direct filter: tiles, each filtered by the byte kernel where that applies, else in floats.
#pragma once

#include <functional>

#include "methods/bilateral/raster.h"
#include "methods/bilateral/settings.h"
#include "methods/bilateral/weights.h"

namespace smalti::bilateral_filter {

/// A tile's width and two margins, each the radius rounded up to kTileStep, fit in kTileSpan.
constexpr int kTileSpan = 640;
constexpr int kTileStep = 64;

struct DirectJob {
  /// The channels that distances are measured in.
  int guide_planes() const { return space == WeightSpace::kLuma ? 1 : images.guide.colours(); }
  /// Whether the samples have 8 bits, and the guide's are compared as they are.
  bool is_whole_bytes() const {
    return images.image.sample_bytes == 1 && images.guide.sample_bytes == 1 &&
           space == WeightSpace::kRgb;
  }

  const Images& images;
  const Settings& settings;
  const Context& context;
  WeightSpace space;  ///< kRgb wherever the guide's samples are compared as they are.
  SpatialWeights spatial;
  RangeTable range;  ///< Filled for a caller's function, and for 8-bit distances.
};

/// Filters one tile and returns true, or returns false for a tile that it cannot take. Any thread
/// may call it. It refers to the job.
using TileFilter = std::function<bool(const Rectangle& tile)>;

/// For 8-bit images and guides, on processors with byte permutes and dot products. It is empty
/// unless it can keep every result within half a level before rounding.
TileFilter byte_filter(const DirectJob& job);

/// Takes every tile of every job.
TileFilter float_filter(const DirectJob& job);

/// Runs within run_job().
BilateralSummary filter_directly(const Images& images, const Settings& settings,
                                 const Context& context);

}  // namespace smalti::bilateral_filter
