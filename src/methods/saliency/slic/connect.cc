#include "methods/saliency/slic/connect.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

namespace smalti::salient {
namespace {

/// Union-find, in which a set is named by its least member.
class Sets {
 public:
  explicit Sets(std::size_t count) : parent_(count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  int find(int member) {
    member = parent_[parent_[member]];
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

  void join(int a, int b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

  /// Numbers the sets from 0, in order, and returns each member's number.
  std::vector<std::int32_t> number(int& count) && {
    int next = 0;
    for (int i = 0; i < std::ssize(parent_); ++i) {
      const int parent = parent_[i];
      parent_[i] = next;
      parent_[i] = parent_[parent];
      next += parent == i;
    }
    count = next;
    return std::move(parent_);
  }

 private:
  std::vector<std::int32_t> parent_;
};

/// Joins the runs of one label that touch, and lists the runs of different labels that do. Whether
/// labels differ is as good as random, so both lists are written and one is kept, with no branch.
std::vector<Contact> join_runs(const Runs& runs, int width, Sets& sets) {
  std::vector<Contact> contacts;
  contacts.reserve(2 * runs.end.size());
  std::vector<Contact> same(width + 1);
  std::vector<Contact> different(2 * static_cast<std::size_t>(width) + 1);
  const std::int32_t* ends = runs.end.data();
  const std::int32_t* labels = runs.label.data();
  for (std::size_t y = 0; y + 1 < runs.first.size(); ++y) {
    Contact* next_same = same.data();
    Contact* next_different = different.data();
    const int first = runs.first[y];
    const int end = runs.first[y + 1];
    for (int run = first + 1; run < end; ++run) *next_different++ = {run - 1, run};
    for (int above = y > 0 ? runs.first[y - 1] : first, below = first; above < first;) {
      const bool equal = labels[above] == labels[below];
      *next_same = {above, below};
      *next_different = {above, below};
      next_same += equal;
      next_different += !equal;
      const int lead = ends[above] - ends[below];
      above += lead <= 0;
      below += lead >= 0;
    }
    for (const Contact pair : std::span(same.data(), next_same)) sets.join(pair.first, pair.second);
    contacts.insert(contacts.end(), different.data(), next_different);
  }
  return contacts;
}

/// Renames the ends of each contact. Drops those within one set, and most of those that repeat.
void rename(std::vector<Contact>& contacts, const std::vector<std::int32_t>& names) {
  std::array<std::uint64_t, 1024> recent{};
  std::size_t kept = 0;
  for (const Contact old : contacts) {
    const std::int32_t a = names[old.first];
    const std::int32_t b = names[old.second];
    const std::uint64_t key = static_cast<std::uint64_t>(std::min(a, b)) << 32 | std::max(a, b);
    const std::uint64_t seen = std::exchange(recent[key * 0x9E3779B97F4A7C15 >> 54], key);
    contacts[kept] = {a, b};
    kept += static_cast<int>(a != b) & static_cast<int>(seen != key);
  }
  contacts.resize(kept);
}

/// The sums of L, a, b and 1 over its pixels. They are exact, so any order gives the same.
using Piece = std::array<double, 4>;

/// Each run counts with the colour at its middle.
std::vector<Piece> measure(const LabImage& lab, const Runs& runs, int count) {
  std::vector<Piece> pieces(count);
  for (int y = 0; y < lab.height(); ++y) {
    for (int run = runs.first[y], x = 0; run < runs.first[y + 1]; x = runs.end[run++]) {
      const int length = runs.end[run] - x;
      const FixedLab colour = lab.at(x + length / 2, y);
      const std::array<int, 4> sample{colour[0], colour[1], colour[2], 1};
      Piece& piece = pieces[runs.label[run]];
      for (int c = 0; c < 4; ++c) piece[c] += static_cast<double>(length) * sample[c];
    }
  }
  return pieces;
}

/// Joins each small piece to one neighbour, so that no two large ones meet. That at least halves
/// the number of small pieces.
Sets join_small(const std::vector<Piece>& pieces, const std::vector<Contact>& contacts,
                int least_area) {
  struct Look {
    std::array<std::int16_t, 3> colour;
    bool small;
  };
  std::vector<Look> looks(pieces.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    for (int c = 0; c < 3; ++c) looks[i].colour[c] = static_cast<std::int16_t>(piece[c] / piece[3]);
    looks[i].small = piece[3] < least_area;
  }
  // A cost above a neighbour's index.
  std::vector<std::int64_t> choice(pieces.size(), std::numeric_limits<std::int64_t>::max());
  for (const auto [first, second] : contacts) {
    int distance = 0;
    for (int c = 0; c < 3; ++c) {
      const int step = looks[first].colour[c] - looks[second].colour[c];
      distance += step * step;
    }
    const auto offer = [&](int to, int from) {
      const std::int64_t cost = distance + looks[from].small * kSmallHandicap;
      choice[to] = std::min(choice[to], cost << 32 | from);
    };
    offer(first, second);
    offer(second, first);
  }
  Sets sets(pieces.size());
  for (int i = 0; i < std::ssize(pieces); ++i) {
    if (looks[i].small) sets.join(i, static_cast<std::int32_t>(choice[i]));
  }
  return sets;
}

}  // namespace

Connection connect(const LabImage& lab, int least_area, Runs& runs) {
  Connection result;
  Sets joined_runs(runs.end.size());
  result.contacts = join_runs(runs, lab.width(), joined_runs);
  runs.label = std::move(joined_runs).number(result.count);
  rename(result.contacts, runs.label);

  std::vector<Piece> pieces = measure(lab, runs, result.count);
  std::vector<std::int32_t> owners(pieces.size());
  std::iota(owners.begin(), owners.end(), 0);
  while (result.count > 1 &&
         std::ranges::any_of(pieces, [&](const Piece& piece) { return piece[3] < least_area; })) {
    const auto names = join_small(pieces, result.contacts, least_area).number(result.count);
    std::vector<Piece> merged(result.count);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      for (int c = 0; c < 4; ++c) merged[names[i]][c] += pieces[i][c];
    }
    pieces = std::move(merged);
    rename(result.contacts, names);
    for (std::int32_t& owner : owners) owner = names[owner];
  }
  for (std::int32_t& label : runs.label) label = owners[label];
  return result;
}

}  // namespace smalti::salient
