#include "smalti/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace smalti {

std::span<char> prefer_huge_pages(void* block, std::size_t bytes) {
  if (bytes < 2 * kHugePage) return {};
  std::align(kHugePage, kHugePage, block, bytes);
  const std::span pages(static_cast<char*>(block), bytes / kHugePage * kHugePage);
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  return pages;
}

}  // namespace smalti
