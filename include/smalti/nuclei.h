// Cell nuclei in a brightfield picture with a haematoxylin stain, as ellipses, by a marked point
// process. Each iteration gives birth to ellipses, lets the better of two that overlap survive,
// kills others by chance, and cools. The nuclei and their order do not depend on the tile size, the
// number of threads, the instruction set or the device. For research, not for diagnosis.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "smalti/context.h"
#include "smalti/image.h"
#include "smalti/nucleus.h"
#include "smalti/options.h"

namespace smalti {

/// What is not set follows from the preset.
struct NucleiOptions {
  /// kDefault takes births and their scores from a learned map. kPaper draws them at random and
  /// scores them by the Bhattacharyya distance between the inside and a ring around it.
  Preset preset = Preset::kDefault;
  /// Ellipses with a lower score are not born.
  std::optional<double> min_score;
  /// Two ellipses compete if they share more than this part of the smaller one.
  std::optional<double> overlap;
  std::optional<int> iterations;
  int seed = 0;
  /// A tile's side, in pixels of 0.5 um. It matters to time and memory alone.
  std::optional<int> tile_size;
};

OptionTable option_table(NucleiOptions& options);

struct NucleiSummary {
  std::int64_t nuclei = 0;
  std::int64_t births = 0;  ///< Those that were good enough to compete.
  int iterations = 0;
  /// The measure of convergence: the ellipses that the last iteration added or removed, over those
  /// that are left. It is 0 when every newborn died and nothing else did.
  double last_change = 0;

  bool operator==(const NucleiSummary&) const = default;
};

struct NucleiResult {
  /// By their centres, from top to bottom and then from left to right.
  std::vector<Nucleus> nuclei;
  NucleiSummary summary;
  std::string device;  ///< Where births were found: "cpu", or such as "cuda:0 (its name)".
  /// Reasons to doubt the result, such as a picture that is grey or underexposed.
  std::vector<std::string> warnings;
};

/// What is transparent counts as bare glass. Throws InputError for bad options, an empty picture,
/// one of fluorescence, or a pixel size outside kFinestPixel to kCoarsestPixel.
NucleiResult detect_nuclei(PictureView picture, PixelSize pixel, const NucleiOptions& options = {},
                           const Context& context = {});

}  // namespace smalti
