// Random numbers that are keyed by what they are for, so that no order of work can change them.
#pragma once

#include <cstdint>

namespace smalti::nuclei {

/// The finaliser of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Draw number `index` of the stream that `key` names. It can be the key of another stream.
constexpr std::uint64_t draw(std::uint64_t key, std::uint64_t index) {
  return mix(key + (index + 1) * 0x9e3779b97f4a7c15);
}

constexpr std::uint64_t draw_at(std::uint64_t key, std::int32_t x, std::int32_t y) {
  return draw(key, static_cast<std::uint64_t>(y) << 32 | static_cast<std::uint32_t>(x));
}

}  // namespace smalti::nuclei
