// Two-dimensional images. A pixel's channels lie together, pixels run left to right, and rows run
// downwards. What the samples mean is for each function to say.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "smalti/huge_pages.h"

namespace smalti {

/// The most pixels in one picture or frame.
constexpr std::int64_t kMaxPixels = 500'000'000;
/// The most pixels along one side of it.
constexpr int kMaxSide = 1'000'000;

/// Whole pixels, from column x and row y.
struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Rectangle&) const = default;
};

/// Samples that somebody else owns. As with std::span, T is const where they are only read.
template <class T>
struct ImageView {
  T* data = nullptr;
  int width = 0;
  int height = 0;
  int channels = 1;
  /// In samples, from one row to the next.
  std::ptrdiff_t stride = static_cast<std::ptrdiff_t>(width) * channels;

  T* row(int y) const { return data + y * stride; }
  T& operator()(int x, int y, int channel = 0) const {
    return row(y)[static_cast<std::ptrdiff_t>(x) * channels + channel];
  }
  std::size_t pixels() const { return static_cast<std::size_t>(width) * height; }
  /// Requires a part that lies inside.
  ImageView crop(const Rectangle& part) const {
    return {&(*this)(part.x, part.y), part.width, part.height, channels, stride};
  }
  operator ImageView<const T>() const requires(!std::is_const_v<T>) {
    return {data, width, height, channels, stride};
  }
};

/// Owns its samples, which are dense and start with no particular value. It moves, and is never
/// copied by accident.
template <class T>
class Image {
 public:
  Image() = default;
  Image(int width, int height, int channels = 1)
      : samples_(std::make_unique_for_overwrite<T[]>(static_cast<std::size_t>(width) * height *
                                                     channels)),
        width_(width),
        height_(height),
        channels_(channels) {
    prefer_huge_pages(samples_.get(), samples().size_bytes());
  }

  int width() const { return width_; }
  int height() const { return height_; }
  int channels() const { return channels_; }
  bool empty() const { return samples_ == nullptr; }

  ImageView<T> view() { return {samples_.get(), width_, height_, channels_}; }
  ImageView<const T> view() const { return {samples_.get(), width_, height_, channels_}; }
  operator ImageView<const T>() const { return view(); }

  std::span<T> samples() { return {samples_.get(), view().pixels() * channels_}; }
  std::span<const T> samples() const { return {samples_.get(), view().pixels() * channels_}; }
  T* row(int y) { return view().row(y); }
  const T* row(int y) const { return view().row(y); }
  T& operator()(int x, int y, int channel = 0) { return view()(x, y, channel); }
  const T& operator()(int x, int y, int channel = 0) const { return view()(x, y, channel); }

 private:
  std::unique_ptr<T[]> samples_;
  int width_ = 0;
  int height_ = 0;
  int channels_ = 1;
};

/// 8-bit sRGB: grey, grey and alpha, RGB, or RGB and alpha. Alpha is not multiplied in.
using PictureView = ImageView<const std::uint8_t>;
using Picture = Image<std::uint8_t>;

}  // namespace smalti
