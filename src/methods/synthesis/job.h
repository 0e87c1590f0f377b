// What the steps of the algorithm ask of a processor or a GPU.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/box.h"
#include "core/execution.h"
#include "smalti/synthesis.h"

namespace smalti::synthesis {

constexpr int kLargestSearch = 63;
constexpr int kLargestPatch = 31;
/// Scaled sources are cut off here, so that no distance to a target's patch overflows.
constexpr float kLargestScaledSource = 1e15F;

constexpr Extent radius(const Extent& window) {
  return {window[0] / 2, window[1] / 2, window[2] / 2};
}

/// With the target and the sources multiplied by `scale`, let D be the sum of squared differences
/// between two patches. A match weighs 2^-D, or, if `adaptive`, 2^(-D / (slope M + floor)), where
/// M is the least D at its voxel.
struct Job {
  SynthesisInput input;
  Extent search{};
  Extent patch{};
  float scale = 1;
  bool adaptive = false;
  float slope = 0;
  float floor = 0;
  bool labels = false;
  bool soft_labels = false;
  /// A voxel whose weights sum to less has no match.
  float least_weight = 2.2e-16F;

  /// How far from its centre a match votes.
  Extent spread() const { return adaptive ? radius(patch) : Extent{}; }
};

/// What is summed, times the weight, for an atlas output v.
struct Channel {
  enum Kind : int {
    kWeight,  ///< 1
    kValue,   ///< v
    kSquare,  ///< v * v
    kLabel,   ///< 1 where v is `label`
  };
  Kind kind = kWeight;
  float label = 0;
};

/// A unit of work: the matches of the mask's voxels in `centres`.
struct Tile {
  Box centres;
  Box voted;                      ///< `centres`, grown by the spread. It may leave the volume.
  std::vector<Channel> channels;  ///< The first is kWeight.
  /// The result: for each channel, its sums over `voted`. Without a spread, those outside the mask
  /// mean nothing.
  std::shared_ptr<float[]> sums;
};

class Matcher {
 public:
  virtual ~Matcher() = default;
  /// The most centres that a tile may have along each axis.
  virtual Extent tile_size() const = 0;
  /// Fills in the sums of as many tiles from the front as suits it, at least one, and returns how
  /// many. The tiles ascend in z. A tile's sums do not depend on the others in the batch.
  /// The next call must pass the rest of the same tiles, on which work may have begun.
  virtual std::size_t match(std::span<Tile> tiles, Progress& progress) = 0;
  /// Adds what it knows about the device.
  virtual void describe(SynthesisSummary& summary) const = 0;
};

std::unique_ptr<Matcher> cpu_matcher(const Job& job, const Context& context);
std::unique_ptr<Matcher> gpu_matcher(const Job& job, const Context& context);

}  // namespace smalti::synthesis
