// The bits of a JPEG or JPEG-LS scan.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace smalti::jpeg {

/// A scan without the zeros that keep its bytes from looking like markers.
struct Scan {
  /// With zeros after the scan, so that a reader need not be checked at every step.
  std::vector<std::uint8_t> bytes;
  std::ptrdiff_t bits = 0;
  /// Whether the first marker after its start is the one that ends the image.
  bool ends_image = false;
};

/// JPEG stuffs in whole bytes, and JPEG-LS single bits. `bytes` start with the scan, and a reader
/// may run `slack` bytes past its end.
Scan without_stuffed_bytes(std::span<const std::uint8_t> bytes, std::size_t slack);
Scan without_stuffed_bits(std::span<const std::uint8_t> bytes, std::size_t slack);

/// The scan must outlive it.
class BitReader {
 public:
  explicit BitReader(const Scan& scan) : scan_(scan), next_(scan.bytes.data()) { refill(); }

  /// The next bits, from its highest down: 56 after refill(), less those skipped since.
  std::uint64_t window() const { return window_; }

  void refill() {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, next_, sizeof bytes);
    window_ |= __builtin_bswap64(bytes) >> held_;
    next_ += (63 - held_) / 8;
    held_ |= 56;
  }

  void skip(std::size_t bits) {
    window_ <<= bits;
    held_ -= bits;
  }

  int take(int bits) {
    const std::uint64_t number = window_ >> 1 >> (63 - bits);
    skip(bits);
    return static_cast<int>(number);
  }

  void fail() { failed_ = true; }
  /// Whether all that has been read was valid, and lay within the scan.
  bool is_sound() const { return !failed_ && bits_left() >= 0; }
  /// The same, and no whole byte is left.
  bool is_finished() const { return is_sound() && bits_left() < 8; }

 private:
  std::ptrdiff_t bits_left() const {
    return scan_.bits - 8 * (next_ - scan_.bytes.data()) + static_cast<std::ptrdiff_t>(held_);
  }

  const Scan& scan_;
  const std::uint8_t* next_;
  std::uint64_t window_ = 0;
  std::size_t held_ = 0;
  bool failed_ = false;
};

}  // namespace smalti::jpeg
