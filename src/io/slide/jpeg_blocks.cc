#include "io/slide/jpeg_blocks.h"

#include <algorithm>

namespace smalti::slide {
namespace {

constexpr int kLast = 63;

/// Each coefficient's place in the block: along the diagonals, up and down in turn.
constexpr std::array<std::uint8_t, kLast + 1> kZigzag = [] {
  std::array<std::uint8_t, kLast + 1> places{};
  auto* next = places.data();
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int x = diagonal % 2 == 0 ? i : diagonal - i;
      if (const int y = diagonal - x; x < 8 && y < 8) *next++ = 8 * y + x;
    }
  }
  return places;
}();

/// A symbol's high four bits count the zeros before its number.
constexpr int step_of(int symbol) { return (symbol >> 4) + 1; }
constexpr bool is_end(int symbol) { return (symbol & 15) == 0 && symbol != 0xf0; }

}  // namespace

std::shared_ptr<const AcTable> AcTable::shared(const jpeg::HuffmanSpec& spec) {
  thread_local std::array<std::shared_ptr<const AcTable>, 4> recent;
  auto* found = std::ranges::find_if(
      recent, [&](const auto& table) { return table && table->codes_.spec() == spec; });
  if (found == recent.end()) *--found = std::make_shared<const AcTable>(spec);
  std::rotate(recent.begin(), found, found + 1);
  return recent.front();
}

AcTable::AcTable(const jpeg::HuffmanSpec& spec) : codes_(spec) {
  for (std::uint64_t i = 0; i < pairs_.size(); ++i) pairs_[i] = pair_at(i << (64 - kLookupBits));
}

AcTable::Pair AcTable::pair_at(std::uint64_t window) const {
  Pair pair;
  jpeg::Code last = codes_.short_code(window);
  if (last.bits == 0) return pair;
  pair.second_step = 0;
  if (const jpeg::Code next = codes_.short_code(window << last.bits);
      !is_end(last.symbol) && next.bits != 0 && last.bits + next.length <= kLookupBits) {
    pair.bits = last.bits;
    pair.first_step = pair.second_step = step_of(last.symbol);
    pair.first = static_cast<std::int16_t>(last.number(window));
    last = next;
  }
  pair.bits += last.bits;
  pair.second_step += step_of(last.symbol);
  pair.ends_block = is_end(last.symbol);
  pair.mask = (1 << (last.symbol & 15)) - 1;
  return pair;
}

void AcTable::read(jpeg::BitReader& bits, std::int16_t* block) const {
  for (std::size_t at = 0;;) {
    const Pair& pair = pairs_[bits.window() >> (64 - kLookupBits)];
    // A block that reaches its last coefficient has no code for its end.
    if (at + pair.second_step < kLast) [[likely]] {
      bits.refill();
      const int stored = static_cast<int>(bits.window() >> (64 - pair.bits)) & pair.mask;
      bits.skip(pair.bits);
      block[kZigzag[at + pair.first_step]] = pair.first;
      at += pair.second_step;
      block[kZigzag[at]] =
          static_cast<std::int16_t>(stored - (2 * stored > pair.mask ? 0 : pair.mask));
      if (pair.ends_block) break;
      continue;
    }
    const auto [symbol, number] = codes_.read(bits);
    if (is_end(symbol)) break;
    at += step_of(symbol);
    if (at > kLast) {
      bits.fail();
      break;
    }
    block[kZigzag[at]] = static_cast<std::int16_t>(number);
    if (at == kLast) break;
  }
}

}  // namespace smalti::slide
