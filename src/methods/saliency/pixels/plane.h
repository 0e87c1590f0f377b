// One value a pixel, laid out for vector instructions.
#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>

namespace smalti::salient {

/// The most 32-bit lanes in a vector of any instruction set that is built.
constexpr int kMaxLanes = 16;

constexpr int padded(int count) { return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes; }

/// Rows are aligned, and padded to a multiple of kMaxLanes. A vector may be loaded from any place
/// in a row. Values start unset.
template <class T>
class Plane {
 public:
  Plane() = default;
  Plane(int width, int height)
      : width_(width),
        height_(height),
        values_(hwy::AllocateAligned<T>(static_cast<std::size_t>(stride()) * height + kMaxLanes)) {
    if (!values_) throw std::bad_alloc();
  }

  int width() const { return width_; }
  int height() const { return height_; }
  std::ptrdiff_t stride() const { return padded(width_); }
  T* row(int y) { return values_.get() + y * stride(); }
  const T* row(int y) const { return values_.get() + y * stride(); }

  void fill(T value) { std::fill(row(0), row(height_), value); }

 private:
  int width_ = 0;
  int height_ = 0;
  hwy::AlignedFreeUniquePtr<T[]> values_;
};

}  // namespace smalti::salient
