// How well ellipses agree with true nuclei. Counts are pooled over images before any ratio is
// taken, and a ratio of nothing to nothing is no value.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti {

/// 0 is the background, and each other value one nucleus.
using LabelView = ImageView<const std::uint32_t>;

struct NucleiScores {
  /// True nuclei whose area is over the previous class's limit and up to this one's.
  struct SizeClass {
    double limit = 0;  ///< In square micrometres.
    std::int64_t truths = 0;
    std::int64_t found = 0;

    std::optional<double> recall() const;
  };

  std::int64_t images = 0;
  std::int64_t detections = 0;
  std::int64_t truths = 0;
  /// One-to-one pairs in which the detection's centre lies in the true nucleus.
  std::int64_t found = 0;
  /// One-to-one pairs whose intersection is over half their union, and the sum of those ratios.
  std::int64_t outlined = 0;
  double iou_sum = 0;
  /// For each found nucleus, the area of its best detection over its own.
  std::vector<double> area_ratios;
  /// In square micrometres. These and `sizes` cover the images whose pixel size is known.
  std::vector<double> detected_areas;
  std::vector<double> true_areas;
  std::array<SizeClass, 4> sizes{{{20}, {40}, {80}, {std::numeric_limits<double>::infinity()}}};

  void add(const NucleiScores& other);

  std::optional<double> precision() const;
  std::optional<double> recall() const;
  std::optional<double> f1() const;
  std::optional<double> f1_iou() const;
  /// Kirillov et al.'s: f1_iou() times the mean ratio of its pairs.
  std::optional<double> panoptic_quality() const;
  /// The median of `area_ratios`.
  std::optional<double> area_ratio() const;
  /// The median of `detected_areas` over that of `true_areas`.
  std::optional<double> median_area_ratio() const;
};

/// Reads the centres, axes and angles only. An ellipse covers those of the image's pixels whose
/// centres it holds, whatever other ellipses do. Throws InputError for an ellipse that is not
/// finite, has no size, or lies wholly outside the image.
NucleiScores score_nuclei(std::span<const Nucleus> nuclei, LabelView truth,
                          std::optional<PixelSize> pixel = {});

}  // namespace smalti
