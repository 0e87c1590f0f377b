// Refusing images that no method can take.
#pragma once

#include <cstdint>
#include <string_view>

#include "smalti/image.h"

namespace smalti {

/// Throws InputError, naming `what`, if there are no pixels, or more than the limits allow.
void require_image_size(std::int64_t width, std::int64_t height, std::string_view what);

/// Throws InputError, naming `what`, unless there are between 1 and `most` channels.
void require_channels(int channels, int most, std::string_view what);

template <class T>
void require_image(const ImageView<T>& image, int most_channels, std::string_view what) {
  require_image_size(image.data == nullptr ? 0 : image.width, image.height, what);
  require_channels(image.channels, most_channels, what);
}

}  // namespace smalti
