// A nucleus's fields, as every file has them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "smalti/nucleus.h"

namespace smalti {

struct NucleusField {
  std::string_view name;
  double Nucleus::*member;
  /// Values are kept to one part in this, a power of ten.
  int scale;
};

constexpr int kPixelScale = 100;
constexpr int kAreaScale = 100;
constexpr int kFineScale = 10'000;

/// The first kEllipseFields are the ellipse.
constexpr std::array<NucleusField, 9> kNucleusFields{{
    {"x", &Nucleus::x, kPixelScale},
    {"y", &Nucleus::y, kPixelScale},
    {"semi_major", &Nucleus::semi_major, kPixelScale},
    {"semi_minor", &Nucleus::semi_minor, kPixelScale},
    {"angle", &Nucleus::angle, kFineScale},
    {"area", &Nucleus::area, kAreaScale},
    {"eccentricity", &Nucleus::eccentricity, kFineScale},
    {"haematoxylin", &Nucleus::haematoxylin, kFineScale},
    {"score", &Nucleus::score, kFineScale},
}};
constexpr std::size_t kEllipseFields = 5;

/// The most in any field, and in the area, which is that of a disc over 350 um wide.
constexpr double kLargestValue = 1e8;
constexpr double kLargestArea = 1e5;

/// The nearest number of parts.
inline std::int64_t to_parts(double value, int scale) {
  return static_cast<std::int64_t>(value * scale + (value < 0 ? -0.5 : 0.5));
}

/// Whether files can hold it.
inline bool is_valid(const Nucleus& nucleus) {
  const auto in_range = [&](const NucleusField& field) {
    return nucleus.*field.member >= -kLargestValue && nucleus.*field.member <= kLargestValue;
  };
  return std::ranges::all_of(kNucleusFields, in_range) &&
         std::min(nucleus.semi_major, nucleus.semi_minor) >= 1.0 / kPixelScale &&
         nucleus.area >= 0 && nucleus.area <= kLargestArea;
}

/// With the digits that the CSV keeps. Every output and statistic starts from this, which is why
/// they agree with each other and with a later conversion. Requires a valid nucleus.
inline Nucleus rounded(Nucleus nucleus) {
  for (const NucleusField& field : kNucleusFields) {
    double& value = nucleus.*field.member;
    value = static_cast<double>(to_parts(value, field.scale)) / field.scale;
  }
  if (nucleus.angle == 3.1416) nucleus.angle = 3.1415;  // It stays below pi.
  return nucleus;
}

}  // namespace smalti
