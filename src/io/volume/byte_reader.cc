#include "io/volume/byte_reader.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "smalti/error.h"

namespace smalti {
namespace {

constexpr std::size_t kBufferBytes = 1 << 17;
constexpr std::size_t kLongestGzipHeader = 1 << 12;
constexpr std::uint8_t kGzipMagic[] = {0x1f, 0x8b};

[[noreturn]] void fail_to_read() { throw InputError(std::generic_category().message(errno)); }

[[noreturn]] void fail_truncated() { throw InputError("it is truncated: the data end too soon"); }

}  // namespace

std::uint64_t readable_size(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) throw InputError("it does not exist");
  if (fs::is_directory(status)) throw InputError("it is a folder");
  if (fs::is_other(status)) throw InputError("it is not a regular file");
  const std::uint64_t size = fs::file_size(path, error);
  if (error) throw InputError(error.message());
  if (size == 0) throw InputError("it is empty");
  if (!File(std::fopen(path.c_str(), "re"))) fail_to_read();
  return size;
}

bool is_gzip(const std::filesystem::path& path) {
  std::uint8_t start[2];
  ByteReader(path, 0, false).read(start, sizeof start);
  return std::ranges::equal(start, kGzipMagic);
}

ByteReader::ByteReader(const std::filesystem::path& path, std::uint64_t offset, bool compressed)
    : file_(std::fopen(path.c_str(), "rbe")) {
  if (!file_ || fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail_to_read();
  if (!compressed) return;
  input_.resize(kBufferBytes);
  inflate_ = std::make_unique<inflate_state>();
  isal_inflate_init(inflate_.get());
  inflate_->next_in = input_.data();
  top_up();
  inflate_->crc_flag = at_gzip_member() ? ISAL_GZIP : ISAL_ZLIB;
}

ByteReader::~ByteReader() = default;

std::size_t ByteReader::read_file(void* bytes, std::size_t count) {
  const std::size_t got = std::fread(bytes, 1, count, file_.get());
  if (std::ferror(file_.get()) != 0) fail_to_read();
  return got;
}

// Refills before the buffer is empty, because ISA-L needs a member's header in one piece.
void ByteReader::top_up() {
  const std::size_t kept = inflate_->avail_in;
  if (kept >= kLongestGzipHeader) return;
  std::memmove(input_.data(), inflate_->next_in, kept);
  inflate_->next_in = input_.data();
  inflate_->avail_in = kept + read_file(input_.data() + kept, input_.size() - kept);
}

bool ByteReader::at_gzip_member() const {
  return inflate_->avail_in >= 2 && std::memcmp(inflate_->next_in, kGzipMagic, 2) == 0;
}

std::size_t ByteReader::read_some(void* bytes, std::size_t count) {
  if (!inflate_) return read_file(bytes, count);
  inflate_state& state = *inflate_;
  state.next_out = static_cast<std::uint8_t*>(bytes);
  state.avail_out = count;
  while (state.avail_out > 0) {
    top_up();
    if (state.block_state == ISAL_BLOCK_FINISH) {
      if (state.crc_flag != ISAL_GZIP || !at_gzip_member()) break;
      isal_inflate_reset(&state);
    }
    const bool starved = state.avail_in == 0;
    if (isal_inflate(&state) != ISAL_DECOMP_OK) throw InputError("its compressed data are corrupt");
    if (starved && state.avail_out > 0 && state.block_state != ISAL_BLOCK_FINISH) fail_truncated();
  }
  return count - state.avail_out;
}

void ByteReader::read(void* bytes, std::size_t count) {
  if (read_some(bytes, count) != count) fail_truncated();
}

void ByteReader::skip(std::uint64_t count) {
  std::vector<std::uint8_t> scratch(std::min<std::uint64_t>(count, kBufferBytes));
  for (std::uint64_t done = 0; done < count; done += scratch.size()) {
    read(scratch.data(), std::min<std::uint64_t>(scratch.size(), count - done));
  }
}

std::uint64_t ByteReader::finish() {
  std::vector<std::uint8_t> scratch(kBufferBytes);
  std::uint64_t left = 0;
  while (const std::size_t got = read_some(scratch.data(), scratch.size())) left += got;
  return left;
}

}  // namespace smalti
