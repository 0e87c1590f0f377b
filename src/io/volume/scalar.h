// The types that files store voxels in, and each format's name for them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace smalti {

enum class Scalar { kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kF32, kF64 };

struct ScalarType {
  Scalar scalar;
  int bytes;
  int nifti;
  std::string_view nrrd;
  std::string_view metaimage;
};

/// In the order of Scalar.
inline constexpr std::array<ScalarType, 10> kScalarTypes{{
    {Scalar::kI8, 1, 256, "signed char", "MET_CHAR"},
    {Scalar::kU8, 1, 2, "unsigned char", "MET_UCHAR"},
    {Scalar::kI16, 2, 4, "short", "MET_SHORT"},
    {Scalar::kU16, 2, 512, "unsigned short", "MET_USHORT"},
    {Scalar::kI32, 4, 8, "int", "MET_INT"},
    {Scalar::kU32, 4, 768, "unsigned int", "MET_UINT"},
    {Scalar::kI64, 8, 1024, "long long int", "MET_LONG_LONG"},
    {Scalar::kU64, 8, 1280, "unsigned long long int", "MET_ULONG_LONG"},
    {Scalar::kF32, 4, 16, "float", "MET_FLOAT"},
    {Scalar::kF64, 8, 64, "double", "MET_DOUBLE"},
}};

constexpr const ScalarType& type_of(Scalar scalar) {
  return kScalarTypes[static_cast<int>(scalar)];
}

/// Throws InputError: the voxels' type, called `name`, is not supported.
[[noreturn]] void reject_scalar(std::string_view name);

/// The type whose `column` holds `key`.
template <class Key>
Scalar find_scalar(Key ScalarType::*column, Key key, std::string_view name) {
  const auto found = std::ranges::find(kScalarTypes, key, column);
  if (found == kScalarTypes.end()) reject_scalar(name);
  return found->scalar;
}

/// Calls body(T{}), where T is the scalar's C++ type.
template <class Body>
void with_type(Scalar scalar, Body&& body) {
  // clang-format off
  switch (scalar) {
    case Scalar::kI8: return body(std::int8_t{0});
    case Scalar::kU8: return body(std::uint8_t{0});
    case Scalar::kI16: return body(std::int16_t{0});
    case Scalar::kU16: return body(std::uint16_t{0});
    case Scalar::kI32: return body(std::int32_t{0});
    case Scalar::kU32: return body(std::uint32_t{0});
    case Scalar::kI64: return body(std::int64_t{0});
    case Scalar::kU64: return body(std::uint64_t{0});
    case Scalar::kF32: return body(0.0F);
    case Scalar::kF64: return body(0.0);
  }
  // clang-format on
}

}  // namespace smalti
