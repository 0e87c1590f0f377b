// How well saliency maps match true masks, by the measures in common use. The definitions, and
// their edge cases, are those of PySODMetrics.
//
// The object is where the truth is above 128. A map is first stretched to run from 0 to 255, unless
// it is flat. At threshold t it selects the pixels that are t or more. F has beta^2 = 0.3, and a
// ratio with nothing to divide by is 0.
#pragma once

#include <array>
#include <cstdint>

#include "smalti/image.h"

namespace smalti {

/// A value for each threshold, from 0 up.
using ThresholdCurve = std::array<double, 256>;

double curve_mean(const ThresholdCurve& curve);
double curve_max(const ThresholdCurve& curve);

/// Each field is the mean of the images' own values.
struct SaliencyScores {
  int images = 0;

  ThresholdCurve precision{};
  ThresholdCurve recall{};
  /// F of each image, then averaged, as in PySODMetrics.
  ThresholdCurve f_per_image{};
  /// Enhanced alignment (Fan et al. 2018).
  ThresholdCurve e_measure{};

  /// At a threshold of twice the map's mean.
  double adaptive_precision = 0;
  double adaptive_recall = 0;
  double adaptive_f = 0;
  double adaptive_e = 0;

  double mae = 0;
  double dice = 0;        ///< Of the pixels above half.
  double s_measure = 0;   ///< Structure (Fan et al. 2017).
  double weighted_f = 0;  ///< Margolin et al. 2014, with beta = 1.

  /// F of the mean precision and the mean recall. The thesis's "mean F" is this curve's mean.
  ThresholdCurve f_thesis() const;

  /// Takes other images into the means. Start from an empty SaliencyScores.
  void add(const SaliencyScores& other);
};

/// The scores of one image, on the calling thread. A map of another size than the truth is resized
/// bilinearly. Throws InputError unless both have pixels and one channel.
SaliencyScores score_saliency(ImageView<const std::uint8_t> map,
                              ImageView<const std::uint8_t> truth);

}  // namespace smalti
