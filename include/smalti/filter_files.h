// The bilateral and depth filters from files to files: what `smalti bilateral`, `smalti depth` and
// `smalti score depth` do.
//
// An input is a still, a numbered sequence (frame_%04d.png), a folder of stills, a video, or "-"
// for a video on stdin. An output is a still, a numbered sequence, a folder, a video, or "-" for
// Y4M on stdout; files appear all together or not at all. An empty path means that the file is not
// used.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "smalti/bilateral.h"
#include "smalti/depth.h"
#include "smalti/depth_scores.h"

namespace smalti {

/// What an input cannot say of itself.
struct InputHints {
  /// Of a .yuv file, as in "1920x1080".
  std::string size;
  /// Of a .yuv file; 8 unless it is set.
  std::optional<int> raw_bits;
  /// Which of a file's video streams, from 0.
  std::optional<int> stream;
};

struct FilterFiles {
  std::string input;
  InputHints input_hints;
  std::string guide;
  /// A size or bits that are not set are the input's.
  InputHints guide_hints;
  /// Of inputs that have no rate of their own, as in "30", "29.97" or "30000/1001".
  std::string fps = "25";
  std::string output;
  bool force = false;
};

/// All but `input`.
OptionTable option_table(FilterFiles& files);

struct FilterReport {
  int width = 0;  ///< Of the first frame that was written.
  int height = 0;
  std::int64_t frames = 0;
  double seconds = 0;
  double filter_seconds = 0;  ///< The part that was spent in the filter itself.
  std::string device;
  std::optional<double> kernel_seconds;  ///< On a GPU: the part of that without transfers.
  std::vector<std::string> warnings;
};

struct BilateralReport : FilterReport {
  /// For the first frame, with the radius and the sigmas set.
  BilateralOptions options;
};

/// The samples are filtered as they are stored. Those of a YUV video take their weights from the
/// frame in 8-bit RGB, as it is displayed.
BilateralReport bilateral_files(const FilterFiles& files, const BilateralOptions& options = {},
                                const Context& context = {});

/// What the left and right halves of each frame are.
enum class Packing { kColourDepth, kDepthColour };

/// Either `guide` or `packed` is set.
struct DepthFiles : FilterFiles {
  std::optional<Packing> packed;
};

OptionTable option_table(DepthFiles& files);

struct DepthReport : FilterReport {
  int input_width = 0;
  int input_height = 0;
  /// The last frame's source, the means of qp and noise over the frames, and the sum of invalid.
  /// The device is in the report itself.
  DepthSummary summary;
};

/// Writes the depth alone, at the guide's size.
DepthReport filter_depth_files(const DepthFiles& files, const DepthOptions& options = {},
                               const Context& context = {});

struct DepthScoreFiles {
  std::string result;
  std::string truth;
  /// Of the result and the truth alike.
  InputHints hints;
  /// Keeps the pixels that are above half of its brightest. A still serves every frame.
  std::string mask;
  std::string guide;
  InputHints guide_hints;
};

/// All but `result` and `truth`.
OptionTable option_table(DepthScoreFiles& files);

struct DepthScoreReport {
  DepthScores scores;
  std::vector<std::string> warnings;
};

DepthScoreReport score_depth_files(const DepthScoreFiles& files,
                                   const DepthScoreOptions& options = {},
                                   const Context& context = {});

}  // namespace smalti
