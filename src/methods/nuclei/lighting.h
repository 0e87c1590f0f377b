// Telling brightfield from fluorescence, and how well it was exposed, by the pixels, since few
// formats say.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "smalti/image.h"

namespace smalti::nuclei {

/// What a sample of a picture's rows shows of how it was lit. Their order does not matter.
class Lighting {
 public:
  Lighting() = default;
  /// Of a few rows, evenly spread.
  explicit Lighting(PictureView picture);

  /// Adds every `step`th row. There are 1 to 4 channels, and what is transparent counts as glass.
  void add(PictureView pixels, int step);

  /// Throws InputError, which starts with `name`, for light on a dark field. Brightfield in a black
  /// surround of any size passes. `pixel` is the size of those sampled, in micrometres.
  void require_brightfield(std::string_view name, double pixel) const;

  bool has_contrast() const;

  /// Whether a quarter of the sample is brighter than anything that is underexposed.
  bool is_bright() const;
  bool is_nearly_black() const { return 8 * lit_ < pixels_; }
  /// What this sample asks for. The picture's is gain_of(), in exposure.h.
  double gain() const;

  /// The doubts about a search that met tissue and, with this gain, found so many nuclei.
  std::vector<std::string> warnings(std::int64_t nuclei, double applied_gain) const;

 private:
  bool is_grey() const { return 100 * coloured_ < lit_; }
  int percentile(int percent) const;
  int white() const;
  bool has_spots_on_a_flat_field(double pixel) const;
  bool has_a_lit_field(double pixel) const;
  bool is_fluorescent(double pixel) const;

  /// Each pixel's brightest channel, and how many have each value.
  std::vector<std::vector<std::uint8_t>> rows_;
  std::array<std::int64_t, 256> levels_{};
  /// By the brightest white beside which a pixel still looks like glass or a stain.
  std::array<std::int64_t, 256> whites_{};
  std::int64_t pixels_ = 0;
  std::int64_t dark_ = 0;
  std::int64_t dim_ = 0;  // Dark, or with a channel that has next to no light.
  std::int64_t lit_ = 0;  // Anything but the black of a surround.
  std::int64_t coloured_ = 0;
  std::int64_t brightfield_ = 0;  // Glass, or a stain with light through it.
  std::int64_t glowing_ = 0;      // A purer green or blue than a stain lets through.
};

}  // namespace smalti::nuclei
