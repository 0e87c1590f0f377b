// How close a depth map, or a depth video, is to the truth.
//
// A pixel is scored if the mask keeps it and the truth has a reading there (see depth.h). A "level"
// is 1 / 255 of the peak, so that one default serves every unit.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "smalti/context.h"
#include "smalti/image.h"
#include "smalti/options.h"

namespace smalti {

enum class DepthMeaning {
  kDisparity,  ///< Larger is nearer.
  kDistance,   ///< Larger is further.
};

struct DepthScoreOptions {
  /// Says that the samples are coded depth of this many bits, whatever the frame says.
  std::optional<int> bits;
  /// By default 2^bits - 1, or for sensor depth the largest truth in the first frame that has any.
  std::optional<double> peak;
  /// A pixel is bad if its error is larger than this; by default, 1 level.
  std::optional<double> bad;
  /// There is an edge where two neighbours in the truth differ by more; by default, 8 levels.
  std::optional<double> edge;
  /// A pixel is near an edge if one lies within this many pixels along both axes.
  int edge_radius = 4;
  /// By default, disparity for coded depth and distance for sensor depth.
  std::optional<DepthMeaning> meaning;
  /// How many pixels the rendered view moves a disparity of `peak`, or the least distance in the
  /// first frame; by default, a twentieth of the width.
  std::optional<double> shift;
};

OptionTable option_table(DepthScoreOptions& options);

/// All images have one size.
struct DepthScoreFrame {
  ImageView<const float> result;
  ImageView<const float> truth;
  /// From 8 to 16 for coded depth, and 0 for sensor depth.
  int bits = 8;
  /// Optional. Keeps the pixels where it is not 0.
  ImageView<const std::uint8_t> mask;
  /// Optional. The picture that the view is rendered from.
  PictureView guide;
};

/// Over the pixels of all frames together. A PSNR is in dB, and infinite if there is no error.
struct DepthScores {
  std::int64_t frames = 0;
  std::int64_t pixels = 0;
  std::int64_t edge_pixels = 0;
  /// Scored pixels where the result has no reading. They are bad, and are left out of the errors.
  std::int64_t missing = 0;
  double peak = 0;
  double bad_threshold = 0;
  std::optional<double> psnr;
  std::optional<double> rmse;
  std::optional<double> mae;
  double bad_percent = 0;
  std::optional<double> bad_near_edges_percent;
  /// Between the guide as a camera further right would see it by the result, and by the truth.
  std::optional<double> view_psnr;
};

/// Adds up a video's scores, frame by frame. Throws InputError for bad options or frames.
class DepthScorer {
 public:
  explicit DepthScorer(const DepthScoreOptions& options = {}, const Context& context = {});
  ~DepthScorer();

  void add(const DepthScoreFrame& frame);
  /// Throws InputError if no pixel was scored.
  DepthScores scores() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

DepthScores score_depth(const DepthScoreFrame& frame, const DepthScoreOptions& options = {},
                        const Context& context = {});

}  // namespace smalti
