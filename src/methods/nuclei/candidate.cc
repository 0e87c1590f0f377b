#include "methods/nuclei/candidate.h"

#include <bit>
#include <cstring>
#include <type_traits>

namespace smalti::nuclei {

static_assert(std::endian::native == std::endian::little &&
              std::has_unique_object_representations_v<Candidate>);

std::vector<std::byte> to_bytes(std::span<const Candidate> candidates) {
  const std::span<const std::byte> bytes = std::as_bytes(candidates);
  return {bytes.begin(), bytes.end()};
}

std::optional<std::vector<Candidate>> from_bytes(std::span<const std::byte> bytes) {
  if (bytes.size() % sizeof(Candidate) != 0) return std::nullopt;
  std::vector<Candidate> candidates(bytes.size() / sizeof(Candidate));
  if (!bytes.empty()) std::memcpy(candidates.data(), bytes.data(), bytes.size());
  return candidates;
}

}  // namespace smalti::nuclei
