// The Huffman coding of a JPEG scan (ITU-T T.81), on which the libraries spend most of their time.
// It serves flawless scans of the common kinds. The libraries still read every header, and decode
// any other scan, so they alone judge what is damaged.
#pragma once

#include <array>
#include <cstdint>

#include "io/jpeg_bits.h"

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

  struct Coded {
    int symbol;
    int number;
  };

  /// Requires kLookupBits in the reader's window, and leaves as many.
  Coded read(BitReader& bits) const {
    // Before the refill, so that neither waits for the other.
    Code code = short_code(bits.window());
    bits.refill();
    if (code.bits == 0) [[unlikely]] {
      code = any_code(bits.window());
      if (code.bits == 0) bits.fail();
    }
    const int number = code.number(bits.window());
    bits.skip(code.bits);
    return {code.symbol, number};
  }

 private:
  [[gnu::pure]] Code any_code(std::uint64_t window) const;

  HuffmanSpec spec_;
  std::array<Code, 1 << kLookupBits> short_codes_{};
};

}  // namespace smalti::jpeg
