#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "io/volume/voxels.h"
#include "smalti/error.h"

namespace smalti {

void require_fit(const Volume& volume, Scalar scalar) {
  require_finite(volume);
  with_type(scalar, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const auto [low, high] = std::ranges::minmax(volume.voxels);
      if (std::rint(low) < static_cast<double>(std::numeric_limits<T>::min()) ||
          std::rint(high) > static_cast<double>(std::numeric_limits<T>::max())) {
        throw InputError(fmt::format("its voxels run from {} to {}, which type {} cannot hold", low,
                                     high, type_of(scalar).nrrd));
      }
    }
  });
}

void write_voxels(const Volume& volume, Scalar scalar, const ByteSink& sink) {
  if (scalar == Scalar::kF32) {
    return sink(volume.voxels.data(), volume.voxels.size() * sizeof(float));
  }
  with_type(scalar, [&]<class T>(T) {
    std::vector<T> chunk;
    for (std::span<const float> left = volume.voxels; !left.empty();
         left = left.subspan(chunk.size())) {
      chunk.resize(std::min(kVoxelsInChunk, left.size()));
      std::ranges::transform(left.first(chunk.size()), chunk.begin(), [](float value) {
        return static_cast<T>(std::is_integral_v<T> ? std::rint(value) : value);
      });
      sink(chunk.data(), chunk.size() * sizeof(T));
    }
  });
}

}  // namespace smalti
