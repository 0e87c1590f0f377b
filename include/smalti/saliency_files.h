// Saliency from files to files: what `smalti saliency` and `smalti score saliency` do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "smalti/saliency.h"
#include "smalti/saliency_scores.h"

namespace smalti {

/// Where each result goes. An empty path means that it is not wanted.
struct SaliencyOutputs {
  std::string map;
  std::string mask;
  std::string cutout;
  std::string crop;
};

struct SaliencyFiles {
  /// Photos, folders of photos, and videos.
  std::vector<std::string> inputs;
  /// With a folder or several inputs these are folders, which are made if need be, and which get
  /// <stem>.png for a photo and <stem>.mkv for a video.
  SaliencyOutputs outputs;
  /// The crop's width over its height. Without it, the crop is the object's box.
  std::optional<double> aspect;
  /// A control map for all inputs, or a folder with one for each stem.
  std::string prior;
  bool energy = false;  ///< Whether the report has the energy curves.
  /// Whether the report has what was found in each frame of a video. `aspect` and `energy` imply
  /// it.
  bool per_frame = false;
  bool force = false;
};

/// All but `inputs`.
OptionTable option_table(SaliencyFiles& files);

/// What was found in one photo or frame, in its pixels as they are displayed.
struct SaliencyFinding {
  std::optional<Rectangle> box;
  std::optional<Rectangle> crop;  ///< If a crop or an aspect was asked for, and there is an object.
  double confidence = 0;
  int superpixels = 0;
  int iterations = 0;
  std::vector<double> energy;
  double time = 0;   ///< Of a frame, in seconds.
  bool cut = false;  ///< The frame began a new shot.
};

struct SaliencyItem {
  std::string input;
  SaliencyOutputs written;
  int width = 0;
  int height = 0;
  std::optional<std::int64_t> frames;  ///< Set for a video.
  /// One for a photo. For a video, one a frame if `per_frame`, `aspect` or `energy` is set or
  /// there is no output, and otherwise none.
  std::vector<SaliencyFinding> findings;
};

struct SaliencyReport {
  std::vector<SaliencyItem> items;    ///< The inputs that were done, in their order.
  std::vector<std::string> failures;  ///< A message for each that was not.
  std::vector<std::string> skipped;   ///< What folders hold besides photos and hidden files.
  std::vector<std::string> warnings;
  std::string device = "cpu";  ///< Or the GPU that ran, such as "cuda:0 (NVIDIA H100)".
  double seconds = 0;
};

/// Throws InputError before any work if the device is missing or an output may not be written.
/// After that, a bad input in a batch goes into `failures`, and the rest go on. An input's outputs
/// appear together as soon as it is done, and stay if the job then fails or is cancelled.
SaliencyReport saliency_files(const SaliencyFiles& files, const SaliencyOptions& options = {},
                              const Context& context = {});

struct SaliencyScoreReport {
  SaliencyScores scores;
  int resized = 0;  ///< How many maps had another size than their mask.
  /// A message for each mask that has no map, or whose pair cannot be read. The scores leave it
  /// out.
  std::vector<std::string> failures;
  std::vector<std::string> warnings;
};

/// Scores a map against a mask, or a folder of maps against the masks that have the same stems.
/// Throws InputError if there is no pair to score.
SaliencyScoreReport score_saliency_files(const std::string& result, const std::string& truth,
                                         const Context& context = {});

}  // namespace smalti
