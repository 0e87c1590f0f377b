// The Huffman coding of a JPEG scan (ITU-T T.81), on which the libraries spend most of their time.
// It serves flawless scans of the common kinds. The libraries still read every header, and decode
// any other scan, so they alone judge what is damaged.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace smalti::jpeg {

/// A table as the stream has it.
struct HuffmanSpec {
  /// From a library's JHUFF_TBL.
  template <class Table>
  static HuffmanSpec of(const Table& table) {
    return {std::to_array(table.bits), std::to_array(table.huffval)};
  }

  /// How many codes have each length, from 1.
  std::array<std::uint8_t, 17> counts{};
  std::array<std::uint8_t, 256> symbols{};

  bool operator==(const HuffmanSpec&) const = default;
};

/// A symbol, whose low four bits say how many bits of a number follow its code.
struct alignas(4) Code {
  /// Of the code and the number together; 0 if there is no such code.
  std::uint8_t bits = 0;
  std::uint8_t length = 0;
  std::uint8_t symbol = 0;

  /// The signed number, from a window that starts with the code.
  int number(std::uint64_t window) const {
    const int size = symbol & 15;
    const auto rest = static_cast<std::int64_t>(window << length);
    // A negative number starts with 0, and is stored with every bit flipped.
    const std::int64_t flip = ~rest >> 63;
    const auto magnitude =
        static_cast<std::int64_t>(std::uint64_t(rest ^ flip) >> 1 >> (63 - size));
    return static_cast<int>((magnitude ^ flip) - flip);
  }
};

/// Windows hold the next bits of a scan, from their highest bit down.
class HuffmanTable {
 public:
  static constexpr int kLookupBits = 11;

  /// Requires a table that the library has accepted.
  explicit HuffmanTable(const HuffmanSpec& spec);

  const HuffmanSpec& spec() const { return spec_; }

  /// Nothing for a code that is longer than kLookupBits.
  Code short_code(std::uint64_t window) const { return short_codes_[window >> (64 - kLookupBits)]; }
  [[gnu::pure]] Code any_code(std::uint64_t window) const;

 private:
  HuffmanSpec spec_;
  std::array<Code, 1 << kLookupBits> short_codes_{};
};

/// A scan's bits, without the zeros that are stuffed in among them.
class Scan {
 public:
  /// `bytes` start with the scan. A reader may run `slack` bytes past its end before it is checked.
  Scan(std::span<const std::uint8_t> bytes, std::size_t slack);

  /// Whether the marker that ends the image follows it, and nothing else does first.
  bool ends_image() const { return ends_image_; }

 private:
  friend class BitReader;

  std::vector<std::uint8_t> bytes_;
  std::size_t size_ = 0;
  bool ends_image_ = false;
};

/// The scan must outlive it.
class BitReader {
 public:
  explicit BitReader(const Scan& scan)
      : next_(scan.bytes_.data()), end_(scan.bytes_.data() + scan.size_) {
    refill();
  }

  /// At least its first 24 bits are the scan's, and 56 after refill().
  std::uint64_t window() const { return window_; }

  void refill() {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, next_, sizeof bytes);
    window_ |= __builtin_bswap64(bytes) >> held_;
    next_ += (63 - held_) / 8;
    held_ |= 56;
  }

  /// Up to 32 bits for each refill().
  void skip(unsigned bits) {
    window_ <<= bits;
    held_ -= bits;
  }

  struct Coded {
    int symbol;
    int number;
  };

  Coded read(const HuffmanTable& table) {
    // Before the refill, so that neither waits for the other.
    Code code = table.short_code(window_);
    refill();
    if (code.bits == 0) [[unlikely]] {
      code = table.any_code(window_);
      if (code.bits == 0) fail();
    }
    const int number = code.number(window_);
    skip(code.bits);
    return {code.symbol, number};
  }

  void fail() { failed_ = true; }
  /// Whether all that has been read was valid, and lay within the scan.
  bool is_sound() const { return !failed_ && bits_left() >= 0; }
  /// The same, and no whole byte is left.
  bool is_finished() const { return is_sound() && bits_left() < 8; }

 private:
  std::ptrdiff_t bits_left() const { return 8 * (end_ - next_) + held_; }

  const std::uint8_t* next_;
  const std::uint8_t* end_;
  std::uint64_t window_ = 0;
  unsigned held_ = 0;
  bool failed_ = false;
};

}  // namespace smalti::jpeg
