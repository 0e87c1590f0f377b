// PNG, for photos and for the frames of videos.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "smalti/image.h"

namespace smalti {

using ByteConsumer = std::function<void(const std::uint8_t* bytes, std::size_t count)>;

/// Hands the file to `write` in pieces. T is std::uint8_t or std::uint16_t.
template <class T>
void encode_png(ImageView<const T> image, std::span<const std::uint8_t> profile,
                const ByteConsumer& write);

}  // namespace smalti
