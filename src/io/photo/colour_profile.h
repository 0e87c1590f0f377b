// From the colours of an ICC profile to sRGB.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace smalti::photo {

/// Converts a row of pixels, and leaves the alpha in `to` alone. 8-bit rows may be the same row.
/// Any number of threads may call it at once.
template <class T>
using RowConverter = std::function<void(const T* from, std::uint8_t* to, int width)>;

/// Null if there is no profile, if it is sRGB already, or if it cannot be read, when viewers ignore
/// it too. T is std::uint8_t or std::uint16_t.
template <class T>
std::shared_ptr<const RowConverter<T>> converter_to_srgb(std::span<const std::uint8_t> icc,
                                                         int channels);

}  // namespace smalti::photo
