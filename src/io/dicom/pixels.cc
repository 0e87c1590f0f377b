#include "io/dicom/pixels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <type_traits>

#include "io/dicom/codecs.h"
#include "io/volume/finite.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

constexpr float kLowestAir = -1024;

using Decode = void (*)(Bytes, FrameView);

Decode decoder_of(const DataSet& file_group) {
  constexpr std::pair<std::string_view, Decode> kDecoders[] = {
      {".4.50", decode_jpeg},      {".4.51", decode_jpeg},      {".4.57", decode_jpeg},
      {".4.70", decode_jpeg},      {".4.80", decode_jpeg_ls},   {".4.81", decode_jpeg_ls},
      {".4.90", decode_jpeg2000},  {".4.91", decode_jpeg2000},  {".4.201", decode_jpeg2000},
      {".4.202", decode_jpeg2000}, {".4.203", decode_jpeg2000}, {".5", decode_rle},
  };
  const std::string_view syntax = file_group.text(kTransferSyntax);
  for (const auto& [ending, decode] : kDecoders) {
    if (syntax.starts_with(kImplicitSyntax) && syntax.substr(kImplicitSyntax.size()) == ending) {
      return decode;
    }
  }
  throw InputError(fmt::format("its compression, transfer syntax {}, is not supported",
                               file_group.printable(kTransferSyntax)));
}

/// A CT's padding in HU, if tissue has such values too. A program that stores HU as they are may
/// keep the scanner's padding value of 0, which is then water.
std::optional<std::array<double, 2>> padding_like_tissue(const Slice& slice) {
  const Image& image = *slice.image;
  if (!image.padding || image.modality != "CT") return std::nullopt;
  const auto [least, most] =
      std::minmax({((*image.padding)[0] - 0.5) * slice.slope + slice.intercept,
                   ((*image.padding)[1] + 0.5) * slice.slope + slice.intercept});
  constexpr double kLightestTissue = -950;
  constexpr double kDensestTissue = 3100;
  if (most < kLightestTissue || least > kDensestTissue) return std::nullopt;
  return {{least, most}};
}

/// What lies outside the field of view reaches the end of its row.
void clear_row_ends(std::span<float> values, int width, std::array<double, 2> padding) {
  const auto clear = [&](auto from, const auto& to) {
    for (; from != to && *from > padding[0] && *from < padding[1]; ++from) *from = kLowestAir;
  };
  for (; !values.empty(); values = values.subspan(width)) {
    const std::span row = values.first(width);
    clear(row.begin(), row.end());
    clear(row.rbegin(), row.rend());
  }
}

/// The bits that are not stored may hold anything, such as an overlay.
template <class Number, class Sample>
void rescale_as(std::span<const Sample> samples, const Slice& slice, float* values) {
  // Samples of up to 16 bits are exact in the types that convert fastest.
  using Whole = std::conditional_t<sizeof(Sample) <= 2, std::int32_t, std::int64_t>;
  using Real = std::conditional_t<sizeof(Sample) <= 2, float, double>;
  const Image& image = *slice.image;
  const int above = 31 - image.high_bit;
  const int beside = 32 - image.bits_stored;
  const auto slope = static_cast<Real>(slice.slope);
  const auto intercept = static_cast<Real>(slice.intercept);
  const auto [least, most] =
      image.padding && !padding_like_tissue(slice) ? *image.padding : std::array{1, 0};
  const float air = image.modality == "CT" ? kLowestAir : 0;
  for (const Sample sample : samples) {
    const Whole stored = static_cast<Number>(static_cast<std::uint32_t>(sample) << above) >> beside;
    const auto value = static_cast<float>(static_cast<Real>(stored) * slope + intercept);
    *values++ = stored >= least && stored <= most ? air : value;
  }
}

template <class Sample>
void rescale(std::span<const Sample> samples, const Slice& slice, float* values) {
  if constexpr (std::is_floating_point_v<Sample>) {
    std::ranges::transform(samples, values, [&](Sample sample) {
      return static_cast<float>(sample * slice.slope + slice.intercept);
    });
  } else if (slice.image->is_signed) {
    rescale_as<std::int32_t>(samples, slice, values);
  } else {
    rescale_as<std::uint32_t>(samples, slice, values);
  }
}

template <class Sample>
void read_raw(const Reader& reader, const Slice& slice, std::span<float> values) {
  // Pieces that stay in the cache.
  std::array<Sample, 32768 / sizeof(Sample)> piece;
  std::uint64_t offset = slice.image->pixels.offset + slice.frame * slice.image->frame_bytes();
  while (!values.empty()) {
    const std::size_t count = std::min(piece.size(), values.size());
    const std::span bytes(reinterpret_cast<std::uint8_t*>(piece.data()), count * sizeof(Sample));
    reader.read(offset, bytes);
    for (std::size_t at = 0; reader.big_endian() && at < bytes.size(); at += sizeof(Sample)) {
      std::ranges::reverse(bytes.subspan(at, sizeof(Sample)));
    }
    rescale<Sample>({piece.data(), count}, slice, values.data());
    offset += bytes.size();
    values = values.subspan(count);
  }
}

}  // namespace

Pixels::Pixels(const Image& image) : image_(image), file_(image.path), reader_(file_) {
  if (image.pixels.length == Element::kUndefinedLength) {
    if (image.bits > 16) throw InputError("compressed pixels of 32 bits are not supported");
    compressed_ = find_frames(file_, image.pixels.offset, image.frames);
  } else if (reader_.big_endian() && image.bits != 16 && image.pixels.type == "OW") {
    // Writers disagree on whether such pixels are swapped in pairs of bytes.
    throw InputError("big-endian words are supported only with pixels of 16 bits");
  }
}

void Pixels::read(const Slice& slice, std::span<float> values) const {
  if (!compressed_.empty()) {
    std::vector<std::uint8_t> bytes(compressed_[slice.frame].size);
    file_.read(compressed_[slice.frame].offset, bytes);
    strip_item_headers(bytes);
    const auto memory = std::make_unique_for_overwrite<std::uint16_t[]>(values.size());
    const std::span samples(memory.get(), values.size());
    decoder_of(reader_.file_group())(bytes, {samples, image_.width, image_.height});
    rescale<std::uint16_t>(samples, slice, values.data());
  } else if (image_.pixels.tag == kFloatPixelData) {
    read_raw<float>(reader_, slice, values);
  } else if (image_.bits == 8) {
    read_raw<std::uint8_t>(reader_, slice, values);
  } else if (image_.bits == 16) {
    read_raw<std::uint16_t>(reader_, slice, values);
  } else {
    read_raw<std::uint32_t>(reader_, slice, values);
  }
  if (const auto padding = padding_like_tissue(slice)) {
    clear_row_ends(values, image_.width, *padding);
  }
  const bool may_overflow = image_.pixels.tag == kFloatPixelData ||
                            0x1p32 * std::abs(slice.slope) + std::abs(slice.intercept) > 1e38;
  if (may_overflow && !are_finite(values)) {
    throw InputError("it has values that are NaN or infinite");
  }
}

}  // namespace smalti::dicom
