// Images whose type of sample is known only at run time.
#pragma once

#include <algorithm>
#include <variant>

#include "smalti/photo_file.h"

namespace smalti::filter_files {

inline PhotoShape shape_of(const Samples& samples) {
  return std::visit(
      [&](const auto& image) {
        return PhotoShape{image.width(), image.height(), image.channels(),
                          static_cast<SampleType>(samples.index())};
      },
      samples);
}

/// Keeps the memory if the shape is the same, as it is from one frame of a video to the next.
template <class T>
ImageView<T> reshape(Image<T>& image, int width, int height, int channels) {
  if (image.width() != width || image.height() != height || image.channels() != channels) {
    image = Image<T>(width, height, channels);
  }
  return image.view();
}

template <class T>
ImageView<T> reshape(Samples& samples, int width, int height, int channels) {
  if (!std::holds_alternative<Image<T>>(samples)) samples = Image<T>();
  return reshape(std::get<Image<T>>(samples), width, height, channels);
}

/// The same values.
inline ImageView<float> to_floats(const Samples& samples, Image<float>& floats) {
  const PhotoShape shape = shape_of(samples);
  const ImageView<float> out = reshape(floats, shape.width, shape.height, shape.channels);
  std::visit([&](const auto& image) { std::ranges::copy(image.samples(), out.data); }, samples);
  return out;
}

}  // namespace smalti::filter_files
