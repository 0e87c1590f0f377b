// PNG, compressed by ISA-L in stripes that threads can share. Through libvips and zlib, even at the
// fastest setting, writing a map takes longer than computing it.
#include "io/png_encoder.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <vector>

#include "core/execution.h"
#include "smalti/error.h"

namespace smalti {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::size_t kStripeBytes = 1 << 19;
constexpr std::uint8_t kSignature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
constexpr std::uint8_t kColourTypes[] = {0, 4, 2, 6};  // For 1 to 4 channels.
constexpr std::uint8_t kPaethFilter = 4;

void append_number(Bytes& bytes, std::uint32_t number) {
  for (const int shift : {24, 16, 8, 0}) bytes.push_back(number >> shift);
}

void write_chunk(const ByteConsumer& write, std::string_view type, const Bytes& data) {
  Bytes head;
  append_number(head, data.size());
  for (const char letter : type) head.push_back(letter);
  Bytes tail;
  append_number(tail, crc32_gzip_refl(crc32_gzip_refl(0, &head[4], 4), data.data(), data.size()));
  write(head.data(), head.size());
  if (!data.empty()) write(data.data(), data.size());
  write(tail.data(), tail.size());
}

/// A part of a zlib stream that refers to no other, and ends on a whole byte.
struct Stripe {
  Bytes packed;
  std::uint32_t checksum = 1;
  std::size_t length = 0;
};

Stripe compress(std::span<const std::uint8_t> bytes, bool first, bool last) {
  const std::size_t room = bytes.size() + bytes.size() / 1000 + 1024;
  const auto memory = std::make_unique_for_overwrite<std::uint8_t[]>(ISAL_DEF_LVL1_DEFAULT + room);
  std::uint8_t* const output = memory.get() + ISAL_DEF_LVL1_DEFAULT;
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = memory.get();
  stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  stream->flush = last ? NO_FLUSH : FULL_FLUSH;
  stream->end_of_stream = last ? 1 : 0;
  stream->next_in = const_cast<std::uint8_t*>(bytes.data());
  stream->avail_in = bytes.size();
  stream->next_out = output;
  stream->avail_out = room;
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("compression failed");

  Stripe stripe{first ? Bytes{0x78, 0x01} : Bytes{}, isal_adler32(1, bytes.data(), bytes.size()),
                bytes.size()};
  stripe.packed.insert(stripe.packed.end(), output, stream->next_out);
  return stripe;
}

/// Subtracts from each byte whichever of its neighbours to the left, above, and above left is
/// nearest to the plane through all three. `pixel` bytes of zeros precede both rows.
void filter_row(const std::uint8_t* row, const std::uint8_t* above, std::size_t count, int pixel,
                std::uint8_t* __restrict filtered) {
  const std::uint8_t* const left = row - pixel;
  const std::uint8_t* const corner = above - pixel;
  // The same choice as in the PNG standard, in a form that needs only bytes, and so vectorises.
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint8_t c = corner[i];
    const std::uint8_t low = std::min(left[i], above[i]);
    const std::uint8_t high = std::max(left[i], above[i]);
    const std::uint8_t over_low = c - std::min(c, low);
    const std::uint8_t under_high = high - std::min(c, high);
    const std::uint8_t inner = over_low <= under_high >> 1 ? high : c;
    filtered[i] = row[i] - (under_high <= over_low >> 1 ? low : inner);
  }
}

void copy_big_endian(const std::uint8_t* samples, std::size_t count, std::uint8_t* bytes) {
  std::copy_n(samples, count, bytes);
}

void copy_big_endian(const std::uint16_t* samples, std::size_t count, std::uint8_t* bytes) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint16_t sample = samples[i];
    bytes[2 * i] = sample >> 8;
    bytes[2 * i + 1] = sample;
  }
}

template <class T>
Stripe compress_rows(ImageView<const T> image, int top, int bottom) {
  const std::size_t samples = static_cast<std::size_t>(image.width) * image.channels;
  const std::size_t count = samples * sizeof(T);
  const int pixel = image.channels * sizeof(T);
  Bytes above(pixel + count);
  Bytes row(pixel + count);
  if (top > 0) copy_big_endian(image.row(top - 1), samples, &above[pixel]);
  const std::size_t length = (count + 1) * (bottom - top);
  const auto filtered = std::make_unique_for_overwrite<std::uint8_t[]>(length);
  for (int y = top; y < bottom; ++y) {
    std::uint8_t* const line = &filtered[(count + 1) * (y - top)];
    line[0] = kPaethFilter;
    copy_big_endian(image.row(y), samples, &row[pixel]);
    filter_row(&row[pixel], &above[pixel], count, pixel, line + 1);
    row.swap(above);
  }
  return compress({filtered.get(), length}, top == 0, bottom == image.height);
}

Bytes profile_chunk(std::span<const std::uint8_t> profile) {
  // A name, its end, and the method of compression.
  Bytes chunk{'i', 'c', 'c', 0, 0};
  const Stripe stripe = compress(profile, true, true);
  std::ranges::copy(stripe.packed, std::back_inserter(chunk));
  append_number(chunk, stripe.checksum);
  return chunk;
}

}  // namespace

template <class T>
void encode_png(ImageView<const T> image, std::span<const std::uint8_t> profile,
                const ByteConsumer& write) {
  const int rows = std::max<int>(1, kStripeBytes / (sizeof(T) * image.width * image.channels));
  std::vector<Stripe> stripes((image.height + rows - 1) / rows);
  parallel_for(stripes.size(), [&](std::size_t i) {
    const int top = static_cast<int>(i) * rows;
    stripes[i] = compress_rows(image, top, std::min(top + rows, image.height));
  });
  uLong checksum = 1;
  for (const Stripe& stripe : stripes) {
    checksum = adler32_combine(checksum, stripe.checksum, static_cast<z_off_t>(stripe.length));
  }
  append_number(stripes.back().packed, checksum);

  Bytes header;
  append_number(header, image.width);
  append_number(header, image.height);
  header.push_back(8 * sizeof(T));
  header.push_back(kColourTypes[image.channels - 1]);
  header.resize(header.size() + 3);  // The usual compression and filters, and no interlacing.

  write(kSignature, sizeof kSignature);
  write_chunk(write, "IHDR", header);
  if (!profile.empty()) write_chunk(write, "iCCP", profile_chunk(profile));
  for (const Stripe& stripe : stripes) write_chunk(write, "IDAT", stripe.packed);
  write_chunk(write, "IEND", {});
}

template void encode_png(ImageView<const std::uint8_t>, std::span<const std::uint8_t>,
                         const ByteConsumer&);
template void encode_png(ImageView<const std::uint16_t>, std::span<const std::uint8_t>,
                         const ByteConsumer&);

}  // namespace smalti
