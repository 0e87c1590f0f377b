// From a sequential JPEG scan to its blocks of coefficients.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "io/jpeg_huffman.h"

namespace smalti::slide {

/// The table of a block's 63 AC coefficients. It mostly reads two with one look-up.
class AcTable {
 public:
  /// How far a reader can run in one block, with its first coefficient.
  static constexpr std::size_t kMostBytesInBlock = 64 * 4;

  /// Making one takes a fifth as long as a tile, and a slide's tiles mostly have the same, so each
  /// thread keeps its last few.
  static std::shared_ptr<const AcTable> shared(const jpeg::HuffmanSpec& spec);

  explicit AcTable(const jpeg::HuffmanSpec& spec);

  /// `block` is in raster order, and starts as zeros.
  void read(jpeg::BitReader& bits, std::int16_t* block) const;

 private:
  static constexpr int kLookupBits = jpeg::HuffmanTable::kLookupBits;

  /// A coefficient that lies wholly within the look-up's bits, if there is one, and then one whose
  /// code does. The end of the block counts as a zero.
  struct alignas(8) Pair {
    std::uint8_t bits = 0;
    /// From the last coefficient to each of these, in zigzag order; too far if no code fits.
    std::uint8_t first_step = 1;
    std::uint8_t second_step = 64;
    bool ends_block = false;
    std::int16_t first = 0;
    /// Of the second's number, which ends the bits.
    std::uint16_t mask = 0;
  };

  Pair pair_at(std::uint64_t window) const;

  jpeg::HuffmanTable codes_;
  std::array<Pair, 1 << kLookupBits> pairs_;
};

}  // namespace smalti::slide
