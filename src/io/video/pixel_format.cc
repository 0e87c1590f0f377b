#include "io/video/pixel_format.h"

#include <algorithm>
#include <bit>
#include <span>
#include <string_view>

namespace smalti::video {

std::optional<SampleFormat> stored_samples(const AVPixFmtDescriptor& format) {
  constexpr auto kIndirect = AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT;
  const int bits = format.comp[0].depth;
  if ((format.flags & kIndirect) != 0 || bits < 8 || bits > 16 ||
      std::string_view(format.name).starts_with("xyz")) {
    return std::nullopt;
  }
  SampleFormat samples{ColourModel::kGrey, (format.flags & AV_PIX_FMT_FLAG_ALPHA) != 0, bits,
                       format.log2_chroma_w, format.log2_chroma_h};
  if (format.nb_components >= 3) {
    samples.model =
        (format.flags & AV_PIX_FMT_FLAG_RGB) != 0 ? ColourModel::kRgb : ColourModel::kYuv;
  }
  return samples;
}

bool has_plain_samples(const AVPixFmtDescriptor& format) {
  const int bytes = format.comp[0].depth > 8 ? 2 : 1;
  const bool big_endian = (format.flags & AV_PIX_FMT_FLAG_BE) != 0;
  if (bytes == 2 && big_endian != (std::endian::native == std::endian::big)) return false;
  return std::ranges::all_of(std::span(format.comp, format.nb_components), [&](const auto& sample) {
    return sample.shift == 0 && sample.step % bytes == 0 && sample.offset % bytes == 0;
  });
}

}  // namespace smalti::video
