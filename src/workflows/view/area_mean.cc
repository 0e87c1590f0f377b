#include "workflows/view/area_mean.h"

#include <algorithm>
#include <cmath>

namespace smalti::view {
namespace {

/// A source pixel lies in pixel `first` of the sums by `share`, and by the rest in the next.
struct Split {
  int first;
  float share;
};

Split split(int source, double step, int start, int size) {
  const double at = source / step - start;
  const double first = std::clamp(std::floor(at), -1.0, size - 1.0);
  return {static_cast<int>(first) + 1,
          static_cast<float>(std::clamp((first + 1 - at) * step, 0.0, 1.0))};
}

}  // namespace

AreaMean::AreaMean(const Rectangle& window, double step, int channels)
    : window_(window),
      step_(step),
      channels_(channels),
      sums_(window.width + 2, window.height + 2, channels + 1) {
  std::ranges::fill(sums_.samples(), 0.0F);
}

Rectangle AreaMean::needed() const {
  const auto down = [&](int at) { return static_cast<int>(std::floor(at * step_)); };
  const auto up = [&](int at) { return static_cast<int>(std::ceil(at * step_)); };
  return {down(window_.x), down(window_.y), up(window_.x + window_.width) - down(window_.x),
          up(window_.y + window_.height) - down(window_.y)};
}

void AreaMean::add(PictureView piece, int x, int y) {
  std::vector<Split> columns(piece.width);
  for (int i = 0; i < piece.width; ++i) columns[i] = split(x + i, step_, window_.x, window_.width);
  // The rows that fall in one row of the sums are added up first, which vectorises.
  const std::size_t count = static_cast<std::size_t>(piece.width) * channels_;
  std::vector<float> band(count);
  float weight = 0;
  const auto gather = [&](int row, float share) {
    const std::uint8_t* const from = piece.row(row);
    for (std::size_t i = 0; i < count; ++i) band[i] += share * from[i];
    weight += share;
  };
  const auto flush = [&](int row) {
    if (weight == 0) return;
    for (int i = 0; i < piece.width; ++i) {
      const auto [first, share] = columns[i];
      float* const to = &sums_(first, row);
      for (int c = 0; c <= channels_; ++c) {
        const float value = c < channels_ ? band[i * channels_ + c] : weight;
        to[c] += share * value;
        to[c + channels_ + 1] += (1 - share) * value;
      }
    }
    std::ranges::fill(band, 0.0F);
    weight = 0;
  };
  int row = split(y, step_, window_.y, window_.height).first;
  for (int j = 0; j < piece.height; ++j) {
    const auto [first, share] = split(y + j, step_, window_.y, window_.height);
    if (first > row) flush(row++);
    gather(j, share);
    if (share == 1 || first < row) continue;
    flush(row++);
    gather(j, 1 - share);
  }
  flush(row);
}

Picture AreaMean::result(bool coverage) const {
  Picture picture(window_.width, window_.height, channels_ + (coverage ? 1 : 0));
  const auto level = [](float value) { return std::lrint(std::min(value, 255.0F)); };
  const auto full = static_cast<float>(255 / (step_ * step_));
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      const float* const sums = &sums_(x + 1, y + 1);
      const float scale = sums[channels_] > 0 ? 1 / sums[channels_] : 0;
      std::uint8_t* const pixel = &picture(x, y);
      for (int c = 0; c < channels_; ++c) pixel[c] = level(sums[c] * scale);
      if (coverage) pixel[channels_] = level(sums[channels_] * full);
    }
  }
  return picture;
}

Picture shrunk_to_fit(PictureView picture, int most) {
  const double step = std::max(1.0, 1.0 * std::max(picture.width, picture.height) / most);
  const auto side = [&](int full) { return std::max<int>(1, std::lround(full / step)); };
  AreaMean mean({0, 0, side(picture.width), side(picture.height)}, step, picture.channels);
  const Rectangle part = mean.needed();
  mean.add(picture.crop(
               {0, 0, std::min(part.width, picture.width), std::min(part.height, picture.height)}),
           0, 0);
  return mean.result(false);
}

}  // namespace smalti::view
