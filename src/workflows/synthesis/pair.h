// A subject of the atlas, as it lies in its own space.
#pragma once

#include <optional>
#include <string>

#include "smalti/synthesis.h"
#include "workflows/synthesis/atlas_folder.h"
#include "workflows/synthesis/source.h"

namespace smalti::synthesis {

struct Pair {
  Source source;
  /// On a grid of its own, which lies right on the source's. No voxel has been interpolated.
  Volume output;
  /// How far registration moved the output, in millimetres (root mean square).
  double moved = 0;
  /// Why the two could not be aligned.
  std::optional<std::string> failure;
};

/// When an output that is an image is registered to its source.
enum class Pairing { kNever, kIfGridsDiffer, kAlways };

Pair read_pair(const SubjectFiles& files, OutputKind kind, Pairing pairing);

/// Which voxels of the source's grid the output's reaches.
Mask coverage(const Pair& pair);

/// The output's value outside the head, which is a mask on its grid.
float background_of(const Volume& output, const Mask& head);

}  // namespace smalti::synthesis
