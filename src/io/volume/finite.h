// The test for NaN and infinity, as a loop that vectorises.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace smalti {

inline bool are_finite(std::span<const float> values) {
  // Adding one to an exponent carries into the sign's bit only if it is all ones.
  constexpr std::uint32_t kExponent = 0x7f80'0000;
  constexpr std::uint32_t kOne = 0x0080'0000;
  std::uint32_t carries = 0;
#pragma GCC unroll 4
  for (const float value : values)
    carries |= (std::bit_cast<std::uint32_t>(value) & kExponent) + kOne;
  return carries >> 31 == 0;
}

}  // namespace smalti
