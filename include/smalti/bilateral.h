// The bilateral filter (Tomasi and Manduchi, 1998), directly and in constant time with distributive
// histograms (Suominen, Sen, Smirnov and Gotchev, Eq. 1 and 2):
//
//   out(p) = sum w(p, q) image(q) / sum w(p, q),   w(p, q) = f(q - p) g(|guide(q) - guide(p)|)
//
// over the window round p. The plain filter's guide is the image. The distance between two colours
// is the sum of their channels' absolute differences. Borders reflect without repeating the edge.
//
// An image is grey, grey and alpha, RGB, or RGB and alpha. A pixel's weight is multiplied by its
// alpha, which is copied unchanged; a separate guide's alpha is ignored. A pixel that is wholly
// transparent, or has NaN or infinity in the image or the guide, has no weight and keeps its value.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "smalti/context.h"
#include "smalti/image.h"
#include "smalti/options.h"

namespace smalti {

enum class BilateralMethod {
  kDirect,     ///< The only one that runs on a GPU.
  kHistogram,  ///< f is 1 all over a square window, and the time does not depend on the radius.
};

enum class BilateralWindow { kSquare, kDisc };

/// Where the distance between two colours is measured. Each space runs from 0 to `white`.
enum class WeightSpace {
  kRgb,
  kYuv,   ///< Full-range BT.601.
  kLab,   ///< CIELAB from sRGB, times white / 100.
  kLuma,  ///< The Y of kYuv alone.
};

/// A weight as a function of x, the distance over its sigma.
enum class Falloff {
  kGaussian,     ///< exp(-x^2 / 2)
  kExponential,  ///< exp(-x)
  kLorentzian,   ///< 1 / (1 + x^2 / 2)
  kBox,          ///< 1 up to x = 1, and 0 beyond
  kFlat,         ///< 1
};

/// What is not set follows from the rest and from the guide: see bilateral_defaults().
struct BilateralOptions {
  /// Matters to the histogram method alone: kPaper has 16 bins, and takes each pixel for the centre
  /// of its bin, where kDefault keeps the pixels' own values.
  Preset preset = Preset::kDefault;
  BilateralMethod method = BilateralMethod::kDirect;
  std::optional<int> radius;
  std::optional<double> sigma_space;  ///< In pixels.
  std::optional<double> sigma_range;  ///< In the guide's units.
  BilateralWindow window = BilateralWindow::kSquare;
  std::optional<Falloff> spatial;
  Falloff range = Falloff::kGaussian;
  std::optional<WeightSpace> weights;
  std::optional<int> bins;
  /// The guide's value for white. Set it, or sigma_range, for 16-bit or float video, so that every
  /// frame is filtered alike.
  std::optional<double> white;

  /// If set, f and g themselves, in place of a Falloff and its sigma. They are tabulated first,
  /// one call at a time, and must give finite weights that are not negative.
  std::function<double(int dx, int dy)> spatial_function;
  std::function<double(double distance)> range_function;
};

OptionTable option_table(BilateralOptions& options);

/// A spatial function from the rows of a square table with an odd side, and 0 outside it.
std::function<double(int dx, int dy)> spatial_table(std::vector<double> weights);

/// A range function from its values at distances 0, 1, 2 and so on. It is linear between them, and
/// keeps the last value beyond them.
std::function<double(double distance)> range_table(std::vector<double> weights);

using BilateralGuide = std::variant<ImageView<const std::uint8_t>, ImageView<const std::uint16_t>,
                                    ImageView<const float>>;

/// The options with the radius, the sigmas and white as the filter would take them for this guide
/// (for the plain filter, the image). Throws InputError for bad options or a bad guide.
BilateralOptions bilateral_defaults(const BilateralOptions& options, const BilateralGuide& guide);

struct BilateralSummary {
  std::string device;
  std::optional<double> kernel_seconds;  ///< On a GPU: the time without transfers.
};

/// The plain filter. `out` has the image's size and channels, and may overlap it.
/// Throws InputError for bad options or images, before it writes anything.
BilateralSummary bilateral(ImageView<const std::uint8_t> image, ImageView<std::uint8_t> out,
                           const BilateralOptions& options = {}, const Context& context = {});
BilateralSummary bilateral(ImageView<const std::uint16_t> image, ImageView<std::uint16_t> out,
                           const BilateralOptions& options = {}, const Context& context = {});
BilateralSummary bilateral(ImageView<const float> image, ImageView<float> out,
                           const BilateralOptions& options = {}, const Context& context = {});

/// The joint filter. The guide has the image's size, but any channels and type of sample.
BilateralSummary joint_bilateral(ImageView<const std::uint8_t> image, const BilateralGuide& guide,
                                 ImageView<std::uint8_t> out, const BilateralOptions& options = {},
                                 const Context& context = {});
BilateralSummary joint_bilateral(ImageView<const std::uint16_t> image, const BilateralGuide& guide,
                                 ImageView<std::uint16_t> out, const BilateralOptions& options = {},
                                 const Context& context = {});
BilateralSummary joint_bilateral(ImageView<const float> image, const BilateralGuide& guide,
                                 ImageView<float> out, const BilateralOptions& options = {},
                                 const Context& context = {});

}  // namespace smalti
