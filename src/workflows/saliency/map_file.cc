#include "workflows/saliency/map_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/white_level.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using Plane = Image<std::uint8_t>;

/// How far lossy compression moves a level, at most.
constexpr int kNoise = 32;
constexpr int kMostLabelColours = 32;

template <class T>
std::pair<T, T> extremes(std::span<const T> samples) {
  T low = samples[0];
  T high = samples[0];
  for (const T sample : samples) {
    low = std::min(low, sample);
    high = std::max(high, sample);
  }
  return {low, high};
}

Picture to_bytes(Picture& samples, bool /*labels*/) { return std::move(samples); }

/// A map has no highlights to clip. Where some samples are well below 0, as logits are, the range
/// is their own.
template <class T>
Picture to_bytes(const Image<T>& image, bool labels) {
  const std::span<const T> samples = image.samples();
  if (!std::ranges::all_of(samples, [](T sample) { return std::isfinite(sample); })) {
    throw InputError("it holds NaN or infinity");
  }
  const auto [low, high] = extremes(samples);
  const double black = std::min<double>(low, 0);
  WhiteMeter meter;
  meter.add(image.view(), 0, image.channels());
  double white = std::max<double>(meter.white(), high);
  if (black < -0.01 * white && high > low) white = high;
  // Labels have no white, and none of them may be rounded to 0.
  const bool whole_labels = labels && std::is_integral_v<T> && high > 255 && high < 32768;
  Picture bytes(image.width(), image.height(), image.channels());
  std::ranges::transform(samples, bytes.samples().begin(), [&](T sample) {
    if (whole_labels) return sample > 0 ? 255.0 : 0.0;
    return std::min((sample - black) * (255 / (white - black)) + 0.5, 255.0);
  });
  return bytes;
}

struct Levels {
  std::array<std::int64_t, 256> counts{};

  std::int64_t between(int low, int high) const {
    return std::reduce(&counts[std::max(low, 0)], &counts[std::min(high, 255)] + 1);
  }
  /// Whether there are levels near both, and few others.
  bool gather_at(int low, int high) const {
    const std::int64_t dark = between(low, low + kNoise);
    const std::int64_t bright = between(high - kNoise, high);
    return high - low > 2 * kNoise && dark > 0 && bright > 0 &&
           10 * (dark + bright) >= 9 * between(0, 255);
  }
};

/// A mask in colours: the darkest is the background.
void separate_colours(Plane& brightness) {
  Levels levels;
  for (const std::uint8_t level : brightness.samples()) ++levels.counts[level];
  const auto [low, high] = extremes<std::uint8_t>(brightness.samples());
  int threshold = low == high ? 0 : low;
  if (256 - std::ranges::count(levels.counts, 0) > kMostLabelColours) {
    if (!levels.gather_at(low, high)) {
      throw InputError("it is in many colours, like a photo or a heat map, but must be grey");
    }
    threshold = (low + high) / 2;
  }
  for (std::uint8_t& level : brightness.samples()) level = level > threshold ? 255 : 0;
}

Plane to_plane(Picture picture) {
  const int channels = picture.channels();
  if (channels == 1) return picture;
  const int colours = channels < 3 ? 1 : 3;
  Plane brightness(picture.width(), picture.height());
  Plane alpha(picture.width(), picture.height());
  Levels opaque;
  bool coloured = false;
  const std::span<std::uint8_t> bright = brightness.samples();
  const std::span<std::uint8_t> cover = alpha.samples();
  const std::uint8_t* pixel = picture.row(0);
  for (std::size_t i = 0; i < bright.size(); ++i, pixel += channels) {
    const auto [low, high] = std::minmax({pixel[0], pixel[colours / 2], pixel[colours - 1]});
    cover[i] = channels > colours ? pixel[colours] : 255;
    bright[i] = (high * cover[i] + 127) / 255;
    coloured |= cover[i] > 0 && high - low > kNoise;
    if (channels > colours && cover[i] == 255) ++opaque.counts[high];
  }
  // A cut-out, or paint on a clear layer. Black and white with some holes is neither.
  const auto [clearest, densest] = extremes<std::uint8_t>(cover);
  if (clearest < densest && (coloured || !opaque.gather_at(0, 255))) return alpha;
  if (coloured) separate_colours(brightness);
  return brightness;
}

Plane read_plane(const fs::path& path, bool labels) {
  StoredImage stored = read_samples(path);
  try {
    Plane plane =
        to_plane(std::visit([&](auto& image) { return to_bytes(image, labels); }, stored.samples));
    if (extremes<std::uint8_t>(plane.samples()).second <= (labels ? 128 : 1)) {
      for (std::uint8_t& level : plane.samples()) level = level > 0 ? 255 : 0;
    }
    return plane;
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot use {} as a {}: {}", path.string(),
                                 labels ? "mask" : "map", error.what()));
  }
}

}  // namespace

Plane read_map(const fs::path& path) { return read_plane(path, false); }
Plane read_mask(const fs::path& path) { return read_plane(path, true); }

}  // namespace smalti
