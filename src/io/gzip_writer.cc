#include "io/gzip_writer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <span>

#include "core/execution.h"
#include "smalti/error.h"

namespace smalti {
namespace {

constexpr std::size_t kStripeBytes = 1 << 18;
constexpr std::size_t kWaitingBytes = 16 * kStripeBytes;
// Deflate, with no name, time or operating system.
constexpr std::uint8_t kHeader[] = {0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF};

/// A part of a deflate stream that refers to no other, and ends on a whole byte.
std::vector<std::uint8_t> deflate_stripe(std::span<std::uint8_t> bytes, bool last) {
  const std::size_t room = bytes.size() + bytes.size() / 1000 + 1024;
  const auto memory = std::make_unique_for_overwrite<std::uint8_t[]>(ISAL_DEF_LVL2_DEFAULT + room);
  std::uint8_t* const output = memory.get() + ISAL_DEF_LVL2_DEFAULT;
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 2;
  stream->level_buf = memory.get();
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream->flush = last ? NO_FLUSH : FULL_FLUSH;
  stream->end_of_stream = last ? 1 : 0;
  stream->next_in = bytes.data();
  stream->avail_in = bytes.size();
  stream->next_out = output;
  stream->avail_out = room;
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("compression failed");
  return {output, stream->next_out};
}

}  // namespace

GzipWriter::GzipWriter(FileWriter& file) : file_(file) {
  waiting_.reserve(kWaitingBytes);
  file_.write(kHeader, sizeof kHeader);
}

void GzipWriter::deflate(bool last) {
  const std::size_t count = (waiting_.size() + kStripeBytes - 1) / kStripeBytes;
  std::vector<std::vector<std::uint8_t>> stripes(std::max<std::size_t>(count, 1));
  parallel_for(stripes.size(), [&](std::size_t i) {
    const auto rest = std::span(waiting_).subspan(i * kStripeBytes);
    stripes[i] = deflate_stripe(rest.first(std::min(rest.size(), kStripeBytes)),
                                last && i + 1 == stripes.size());
  });
  for (const auto& stripe : stripes) file_.write(stripe.data(), stripe.size());
  checksum_ = crc32_gzip_refl(checksum_, waiting_.data(), waiting_.size());
  length_ += waiting_.size();
  waiting_.clear();
}

void GzipWriter::write(const void* bytes, std::size_t count) {
  for (std::span rest(static_cast<const std::uint8_t*>(bytes), count); !rest.empty();) {
    if (waiting_.size() == kWaitingBytes) deflate(false);
    const auto part = rest.first(std::min(rest.size(), kWaitingBytes - waiting_.size()));
    waiting_.insert(waiting_.end(), part.begin(), part.end());
    rest = rest.subspan(part.size());
  }
}

Bytes GzipWriter::compress(std::span<std::uint8_t> bytes) {
  return pack(crc32_gzip_refl(0, bytes.data(), bytes.size()), std::int64_t{std::ssize(bytes)},
              deflate_stripe(bytes, false));
}

void GzipWriter::append(std::span<const std::byte> compressed) {
  if (!waiting_.empty()) deflate(false);
  Unpacker parts(compressed);
  const auto checksum = parts.take<std::uint32_t>();
  const auto length = parts.take<std::int64_t>();
  const std::span<const std::byte> stripe = parts.view();
  file_.write(stripe.data(), stripe.size());
  checksum_ = crc32_combine(checksum_, checksum, length);
  length_ += length;
}

void GzipWriter::finish() {
  deflate(true);
  for (const std::uint32_t number : {checksum_, length_}) {
    for (const int shift : {0, 8, 16, 24}) {
      const auto byte = static_cast<std::uint8_t>(number >> shift);
      file_.write(&byte, 1);
    }
  }
}

}  // namespace smalti
