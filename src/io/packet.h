// Values as bytes and back, between processes that run the same version of Smalti.
//
// A value is trivially copyable, or a string, vector or optional, or a struct for which
// fields(value) gives std::tie() of its members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "smalti/error.h"

namespace smalti {

using Bytes = std::vector<std::byte>;

void append_bytes(Bytes& bytes, std::span<const std::byte> more);

template <class T>
void pack_into(Bytes& bytes, const T& value) {
  if constexpr (requires { value.size(); }) {
    pack_into<std::uint64_t>(bytes, value.size());
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      append_bytes(bytes, std::as_bytes(std::span(value)));
    } else {
      for (const auto& item : value) pack_into(bytes, item);
    }
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    append_bytes(bytes, std::as_bytes(std::span(&value, 1)));
  } else if constexpr (requires { value.has_value(); }) {
    pack_into(bytes, value.has_value());
    if (value) pack_into(bytes, *value);
  } else {
    std::apply([&](const auto&... field) { (pack_into(bytes, field), ...); },
               fields(const_cast<T&>(value)));
  }
}

template <class... T>
Bytes pack(const T&... values) {
  Bytes bytes;
  (pack_into(bytes, values), ...);
  return bytes;
}

/// Takes values in the order that they were packed. Throws Error if the bytes run out.
class Unpacker {
 public:
  explicit Unpacker(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class T>
  T take() {
    T value{};
    if constexpr (requires { value.size(); }) {
      using Item = typename T::value_type;
      const auto count = take<std::uint64_t>();
      if constexpr (std::is_trivially_copyable_v<Item>) {
        const std::span<const std::byte> items = next(count, sizeof(Item));
        value.resize(count);
        if (count > 0) std::memcpy(value.data(), items.data(), items.size());
      } else {
        while (value.size() < count) value.push_back(take<Item>());
      }
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      std::memcpy(static_cast<void*>(&value), next(1, sizeof value).data(), sizeof value);
    } else if constexpr (requires { value.has_value(); }) {
      if (take<bool>()) value = take<typename T::value_type>();
    } else {
      std::apply([&]<class... Field>(Field&... field) { ((field = take<Field>()), ...); },
                 fields(value));
    }
    return value;
  }

  /// take<Bytes>(), without a copy.
  std::span<const std::byte> view() { return next(take<std::uint64_t>(), 1); }

 private:
  std::span<const std::byte> next(std::size_t count, std::size_t size) {
    if (count > rest_.size() / size) throw Error("a message or a record is cut short");
    const std::span<const std::byte> bytes = rest_.first(count * size);
    rest_ = rest_.subspan(bytes.size());
    return bytes;
  }

  std::span<const std::byte> rest_;
};

template <class T>
T unpack(std::span<const std::byte> bytes) {
  return Unpacker(bytes).take<T>();
}

}  // namespace smalti
