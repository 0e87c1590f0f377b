// The first half of detection, tile by tile: pixels in, candidates out.
//
//   const Detector detector(Frame(width, height, pixel), options, context);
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

class Model;

/// Any number of threads may use one at once.
class Detector {
 public:
  /// Throws InputError for bad options or a missing device. It holds the context's GPU, if that
  /// names one, until it and its copies are gone. Candidates are the same on every device.
  Detector(const Frame& frame, const NucleiOptions& options, const Context& context = {});

  /// Has all pixels' levels multiplied by the whole slide's Lighting::gain(). Call it before any
  /// use.
  void set_gain(double gain);

  /// A copy, on the same device, that cuts the frame into other tiles.
  Detector with_tile_size(int side) const;

  const Frame& frame() const { return frame_; }
  /// With every option set.
  const NucleiOptions& options() const { return options_; }
  const TileGrid& grid() const { return grid_; }
  const Model& model() const { return *model_; }
  /// Where births are found: "cpu", or such as "cuda:0 (its name)".
  const std::string& device() const { return device_; }

  /// Names the frame, the tiles, the model, the options and the gain. Candidates that were kept are
  /// valid for a detector with the same fingerprint, on the same pixels.
  std::string fingerprint() const;

  /// The level's pixels that a tile needs, with its margin. They lie inside the level.
  Rectangle source(std::size_t tile, const Level& level) const;

  /// The births whose places lie in a tile, from the pixels of source(), with 1 to 4 channels.
  /// Glass, ink and what is black or transparent give none. Their order may differ from call to
  /// call on a GPU. On the processor, it runs on the calling thread alone.
  std::vector<Candidate> candidates(std::size_t tile, const Level& level, PictureView pixels) const;

 private:
  static constexpr int kUnitGain = 256;

  /// A tile with its margin, in working pixels. It may reach past the frame.
  Rectangle window(std::size_t tile) const;

  Frame frame_;
  NucleiOptions options_;
  TileGrid grid_;
  std::shared_ptr<const Model> model_;
  std::string device_;
  int gain_ = kUnitGain;
};

}  // namespace smalti::nuclei
