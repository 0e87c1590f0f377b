// Images as NumPy arrays. python/smalti/_arrays.py makes arrays fit to be viewed here.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/variant.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <string_view>
#include <utility>
#include <variant>

#include "core/image_checks.h"
#include "smalti/error.h"
#include "smalti/image.h"

namespace smalti::python {

/// Indexed by row, column and channel. The samples of each row are dense.
template <class T>
using ImageArray = nanobind::ndarray<T, nanobind::ndim<3>, nanobind::device::cpu>;

/// Of any type of sample that the filters take.
using AnyImage = std::variant<ImageArray<const std::uint8_t>, ImageArray<const std::uint16_t>,
                              ImageArray<const float>>;

template <class T>
ImageView<T> view_of(const ImageArray<T>& array, std::string_view what) {
  const auto length = [&](int axis) { return static_cast<std::int64_t>(array.shape(axis)); };
  require_image_size(length(1), length(0), what);
  if ((length(2) > 1 && array.stride(2) != 1) || (length(1) > 1 && array.stride(1) != length(2))) {
    throw InputError("an image's rows must be dense");
  }
  return {array.data(), static_cast<int>(length(1)), static_cast<int>(length(0)),
          static_cast<int>(std::min<std::int64_t>(length(2), INT_MAX)), array.stride(0)};
}

/// A view of `array`, which must outlive it, and be writable and of the input's type.
template <class T>
ImageView<T> output_view(nanobind::handle array, const ImageView<const T>& /*input*/) {
  return view_of(nanobind::cast<ImageArray<T>>(array, /*convert=*/false), "the output");
}

/// The array takes over the samples. It has two dimensions if there is one channel.
template <class T>
nanobind::object to_array(Image<T> image) {
  auto* owned = new Image<T>(std::move(image));
  const nanobind::capsule owner(owned,
                                [](void* data) noexcept { delete static_cast<Image<T>*>(data); });
  const std::size_t shape[] = {static_cast<std::size_t>(owned->height()),
                               static_cast<std::size_t>(owned->width()),
                               static_cast<std::size_t>(owned->channels())};
  return nanobind::cast(nanobind::ndarray<nanobind::numpy, T>(
      owned->row(0), owned->channels() == 1 ? 2 : 3, shape, owner));
}

}  // namespace smalti::python
