// Scratch memory for kernels.
#pragma once

#include <hwy/aligned_allocator.h>

#include <new>

namespace smalti::bilateral_filter {

template <class T>
using VectorBuffer = hwy::AlignedFreeUniquePtr<T[]>;

/// Aligned for any vector, and with no particular values.
template <class T>
VectorBuffer<T> vector_buffer(std::size_t count) {
  VectorBuffer<T> buffer = hwy::AllocateAligned<T>(count + 1);  // Highway refuses a count of 0.
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

}  // namespace smalti::bilateral_filter
