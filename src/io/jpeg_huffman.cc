#include "io/jpeg_huffman.h"

#include <algorithm>
#include <span>

namespace smalti::jpeg {
namespace {

constexpr int kLongestCode = 16;

Code code_of(int length, std::uint8_t symbol) {
  return {static_cast<std::uint8_t>(length + (symbol & 15)), static_cast<std::uint8_t>(length),
          symbol};
}

}  // namespace

HuffmanTable::HuffmanTable(const HuffmanSpec& spec) : spec_(spec) {
  std::span<Code> rest = short_codes_;
  std::size_t index = 0;
  for (int length = 1; length <= kLookupBits; ++length) {
    for (int i = 0; i < spec.counts[length] && !rest.empty(); ++i) {
      const std::size_t windows = std::size_t{1} << (kLookupBits - length);
      std::ranges::fill(rest.first(windows), code_of(length, spec.symbols[index++]));
      rest = rest.subspan(windows);
    }
  }
}

// The codes of one length are consecutive numbers, which follow on from the shorter ones.
Code HuffmanTable::any_code(std::uint64_t window) const {
  std::uint64_t first = 0;
  std::size_t index = 0;
  for (int length = 1; length <= kLongestCode; ++length) {
    const std::uint64_t place = (window >> (64 - length)) - first;
    if (place < spec_.counts[length]) return code_of(length, spec_.symbols[index + place]);
    index += spec_.counts[length];
    first = 2 * (first + spec_.counts[length]);
  }
  return {};
}

}  // namespace smalti::jpeg
