// A birth: all that the competition and the results need to know of the pixels.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace smalti::nuclei {

/// Lengths are in 256ths of a working pixel.
constexpr int kSubpixels = 256;
/// No semi-axis is longer, in working pixels.
constexpr int kLongestSemiAxis = 40;
/// A centre lies at most this many working pixels outside the tile that gave birth to it.
constexpr int kFarthestStray = 8;
constexpr int kHalfTurn = 65536;
constexpr int kBestScore = 65535;
constexpr int kUnitDensity = 4096;

/// They are ordered from left to right.
struct Candidate {
  std::int32_t x = 0;  ///< From the frame's corner. The centre lies inside the frame.
  std::int32_t y = 0;
  std::uint16_t semi_major = 0;
  std::uint16_t semi_minor = 0;
  std::uint16_t angle = 0;        ///< Below kHalfTurn.
  std::uint16_t score = 0;        ///< Up to kBestScore.
  std::int16_t haematoxylin = 0;  ///< Times kUnitDensity.
  std::uint16_t iteration = 0;    ///< In which it is born.

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the implied comparison with 0.
  auto operator<=>(const Candidate&) const = default;
};

/// The same on every machine.
std::vector<std::byte> to_bytes(std::span<const Candidate> candidates);

/// Nothing, if to_bytes() cannot have written them. It is no checksum.
std::optional<std::vector<Candidate>> from_bytes(std::span<const std::byte> bytes);

}  // namespace smalti::nuclei
