// The first half of detection, tile by tile: pixels in, candidates out.
//
//   const Detector detector(Frame(width, height, pixel), options);
//   Competition competition(detector, sink);
//   for each tile of detector.grid(), on any thread:
//     pixels = read(level, detector.source(tile, level));
//     candidates = detector.candidates(tile, level, pixels);
//   for each tile, in order:
//     competition.add(tile, std::move(candidates));
//   summary = competition.finish();
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "methods/nuclei/candidate.h"
#include "methods/nuclei/tiling.h"
#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

/// The image that pixels are read from: the slide itself, a level of its pyramid, or either one
/// decoded at a reduced scale. Its corner is the slide's. It is fastest where its downsample is the
/// frame's scale, or half of it.
struct Level {
  int width = 0;
  int height = 0;
  /// Full-resolution pixels to one of its own.
  double downsample_x = 1;
  double downsample_y = downsample_x;
};

class Model;

/// Any number of threads may use one at once.
class Detector {
 public:
  /// Throws InputError for bad options.
  Detector(const Frame& frame, const NucleiOptions& options);

  const Frame& frame() const { return frame_; }
  /// With every option set.
  const NucleiOptions& options() const { return options_; }
  const TileGrid& grid() const { return grid_; }
  const Model& model() const { return *model_; }

  /// Names the frame, the tiles, the model and the options. Candidates that were kept are valid for
  /// a detector with the same fingerprint, on the same pixels.
  std::string fingerprint() const;

  /// The level's pixels that a tile needs, with its margin. They lie inside the level.
  Rectangle source(std::size_t tile, const Level& level) const;

  /// The births whose places lie in a tile, from the pixels of source(), with 1 to 4 channels. What
  /// is transparent or black counts as glass. It runs on the calling thread alone.
  std::vector<Candidate> candidates(std::size_t tile, const Level& level, PictureView pixels) const;

 private:
  Frame frame_;
  NucleiOptions options_;
  TileGrid grid_;
  std::shared_ptr<const Model> model_;
};

}  // namespace smalti::nuclei
