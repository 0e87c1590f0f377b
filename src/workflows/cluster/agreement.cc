#include "workflows/cluster/agreement.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/execution.h"
#include "smalti/error.h"
#include "workflows/cluster/file_identity.h"

namespace smalti::cluster {
namespace {

namespace fs = std::filesystem;

/// Nothing for a file that cannot be read.
std::optional<std::uint64_t> content_of(const fs::path& path, const Context& context) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(1 << 20);
  std::uint64_t sum = 0;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    throw_if_cancelled(context);
    sum = checksum(std::as_bytes(std::span(piece).first(file.gcount())), sum);
  }
  return file.eof() ? std::optional(sum) : std::nullopt;
}

template <class T>
T leaders(Team& team, const T& mine) {
  return unpack<T>(team.broadcast(pack(mine)));
}

}  // namespace

void require_same_facts(Team& team, const std::vector<std::string>& facts) {
  const std::vector<std::string> expected = leaders(team, facts);
  if (facts == expected) return;
  const auto [here, there] = std::ranges::mismatch(facts, expected);
  refuse_launch(fmt::format("the ranks have different jobs: rank 0 has {}, and rank {} has {}",
                            there == expected.end() ? "nothing more" : *there, team.rank(),
                            here == facts.end() ? "nothing more" : *here));
}

void require_same_files(Team& team, std::span<const fs::path> files, const Context& context) {
  if (team.size() == 1) return;
  require_same_facts(team, {fmt::format("{} input files", files.size())});
  std::vector<std::string> identities;
  for (const fs::path& file : files) identities.push_back(identity_of({&file, 1}));
  const std::vector<std::string> expected = leaders(team, identities);

  using Indices = std::vector<std::size_t>;
  Indices doubted;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (identities[i] != expected[i]) doubted.push_back(i);
  }
  for (const Bytes& theirs : team.gather(pack(doubted))) {
    std::ranges::copy(unpack<Indices>(theirs), std::back_inserter(doubted));
  }
  std::vector<std::optional<std::uint64_t>> contents(files.size());
  for (const std::size_t i : doubted) {
    if (!contents[i]) contents[i] = content_of(files[i], context);
  }
  const auto expected_contents = leaders(team, contents);
  for (const std::size_t i : doubted) {
    if (contents[i] == expected_contents[i]) continue;
    refuse_launch(fmt::format("the ranks see different files: {} {} on rank {}", files[i].string(),
                              contents[i] ? "is not what rank 0 reads" : "cannot be read",
                              team.rank()));
  }
}

}  // namespace smalti::cluster
