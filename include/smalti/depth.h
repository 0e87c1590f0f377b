// Depth maps cleaned, and enlarged, under the guidance of a colour picture of the same view.
//
// There are two kinds of depth:
//
//   coded:  levels from 0 to 2^bits - 1 that a video codec may have damaged. 0 is a value. 8-bit
//           samples are always of this kind, and others are if `bits` says so.
//   sensor: distances in any unit, with noise and holes. 0, negative values, NaN and infinity mean
//           "no reading": they have no weight, and stay as they are unless `fill` is set.
//
// Preset::kPaper is the hypothesis filter (Smirnov, Gotchev et al., Mobile3DTV report D5.4). The
// cost of depth d at p is
//
//   sum over q of exp(-|p - q| / sigma_space - mean |I(p) - I(q)| / sigma_colour)
//                 * min(truncation^2, (d - D(q))^2),
//
// the whole level with the least cost wins, and a parabola through its neighbours gives the
// fraction. Preset::kDefault is a few bilateral passes that also weigh differences of depth.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "smalti/context.h"
#include "smalti/image.h"
#include "smalti/options.h"

namespace smalti {

enum class DepthQuality { kFast, kHigh };

struct DepthOptions {
  Preset preset = Preset::kDefault;
  DepthQuality quality = DepthQuality::kFast;
  /// The H.264 or HEVC quantiser that coded the depth. At any bit depth it is on the scale of 8
  /// bits, which ends at 51. If not set, it comes from the stream or is estimated.
  std::optional<double> qp;
  /// Multiplies the damage or noise that the filter expects. 0 leaves the values as they are.
  double strength = 1;
  /// Says that 16-bit or float samples are coded depth of this many bits, whatever the frame says.
  std::optional<int> bits;
  /// Sensor depth's units in a metre, such as 1000 for millimetres.
  std::optional<double> depth_scale;
  /// Gives a depth to the pixels that have no reading.
  bool fill = false;
  /// DepthFilter also averages over earlier frames, where nothing has moved.
  bool temporal = false;

  /// For Preset::kPaper alone. What is not set follows from the quantiser.
  std::optional<int> radius;
  std::optional<double> sigma_space;
  std::optional<double> sigma_colour;
  std::optional<double> truncation;  ///< In levels of 8 bits.
};

OptionTable option_table(DepthOptions& options);

/// T is std::uint8_t, std::uint16_t or float.
template <class T>
struct DepthFrame {
  /// One channel. It has the guide's size, or is smaller and of the same shape.
  ImageView<const T> depth;
  /// Grey or RGB. Alpha is ignored.
  PictureView guide;
  /// The quantiser that the stream gives for this frame, on the scale of DepthOptions::qp.
  std::optional<double> stream_qp;
  /// From 8 to 16 if 16-bit or float samples are coded depth, and 0 if they are sensor depth.
  int bits = 0;
};

enum class DepthStrengthSource {
  kOption,    ///< DepthOptions::qp.
  kStream,    ///< DepthFrame::stream_qp, lowered if the frame shows less damage.
  kEstimate,  ///< The frame itself.
};

struct DepthSummary {
  DepthStrengthSource source = DepthStrengthSource::kEstimate;
  /// The quantiser that coded depth was filtered for, before `strength`; 0 for a clean map.
  std::optional<double> qp;
  /// Sensor depth's noise at its median distance, in its own unit.
  std::optional<double> noise;
  std::int64_t invalid = 0;  ///< Pixels of the input that have no reading.
  std::string device;
  std::optional<double> kernel_seconds;  ///< On a GPU: the time without transfers.
};

/// Writes the filtered depth to `out`, which has the guide's size and may overlap the depth or the
/// guide. Throws InputError for bad options, or sizes that do not fit together.
template <class T>
DepthSummary filter_depth(const DepthFrame<T>& frame, ImageView<T> out,
                          const DepthOptions& options = {}, const Context& context = {});

/// filter_depth() for the frames of a video, in order. After the first frame it allocates no image
/// until the size or kind of the frames changes, which also makes it forget the earlier ones.
/// Even without `temporal`, it remembers that a frame was clearly coded, and where the samples of
/// small depth maps lie.
class DepthFilter {
 public:
  /// Throws InputError for bad options or a missing device. It keeps a copy of both arguments.
  explicit DepthFilter(const DepthOptions& options = {}, const Context& context = {});
  ~DepthFilter();
  DepthFilter(DepthFilter&&) noexcept;
  DepthFilter& operator=(DepthFilter&&) noexcept;

  template <class T>
  DepthSummary next(const DepthFrame<T>& frame, ImageView<T> out);

  /// Forgets the earlier frames, as after a seek.
  void reset();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace smalti
