// Memory for large images and volumes. Faulting it in by small pages takes longer than many a job.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace smalti {

inline constexpr std::size_t kHugePage = 2 << 20;

/// Asks the system for huge pages within a block that is not yet touched, and will all be used.
/// Returns the part that they cover, which is empty for a block of under two of them.
std::span<char> prefer_huge_pages(void* block, std::size_t bytes);

/// std::vector<T>(count, fill), in huge pages if it is large.
template <class T>
std::vector<T> large_vector(std::size_t count, T fill = T{}) {
  std::vector<T> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
  values.assign(count, fill);
  return values;
}

}  // namespace smalti
