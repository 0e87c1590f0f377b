// The steps of saliency that have kernels for both the processor and a GPU.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "methods/saliency/graph/solver.h"
#include "methods/saliency/regions.h"

namespace smalti::salient {

/// What a survey must hold besides the number of superpixels. The rest may stay on a GPU.
struct Wanted {
  bool labels = false;
  bool regions = false;  ///< And the contacts. Requires a grid of under 16,384 cells.
  bool pixels = false;   ///< The Lab image, the labels and their runs.
};

struct Survey {
  LabImage lab;
  Segmentation segmentation;
  Regions regions;
};

struct Comparison {
  Graph nearest;
  Values contrast;
};

/// On a GPU, each call ends in one wait, so there are few calls and each does much.
class BackEnd {
 public:
  BackEnd() = default;
  BackEnd(const BackEnd&) = delete;
  BackEnd& operator=(const BackEnd&) = delete;
  virtual ~BackEnd() = default;

  /// to_lab(), segment() and describe().
  virtual Survey survey(const OpaquePicture& picture, const SeedGrid& grid,
                        const Clustering& clustering, std::span<Centre> centres, Wanted wanted) = 0;

  /// nearest_neighbours() of five features among themselves and, if there is a scale for it,
  /// local_contrast().
  virtual Comparison compare(const Plane<float>& features, int neighbours,
                             std::optional<float> contrast_scale) = 0;

  /// As in solver.h.
  virtual Solution solve(const Graph& graph, const Values& control, const Values& start,
                         const Model& model, bool want_energy) = 0;

  /// Gives each pixel its superpixel's level. Requires the last survey's segmentation.
  virtual Image<std::uint8_t> paint(const Segmentation& segmentation,
                                    std::span<const std::uint8_t> levels);
};

/// For the context's device, which may be held until the result is destroyed.
std::unique_ptr<BackEnd> open_back_end(const Context& context);

}  // namespace smalti::salient
