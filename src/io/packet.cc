#include "io/packet.h"

namespace smalti {

void append_bytes(Bytes& bytes, std::span<const std::byte> more) {
  // With room for a small value that may follow a large one.
  constexpr std::size_t kSpare = 64;
  if (more.size() > bytes.capacity()) bytes.reserve(bytes.size() + more.size() + kSpare);
  bytes.insert(bytes.end(), more.begin(), more.end());
}

}  // namespace smalti
