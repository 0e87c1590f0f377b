#include "io/nuclei/packed_rtree.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace smalti {
namespace {

using Entry = PackedRtree::Entry;

// A node is its depth (in the root only) and its count, then each entry's id and box: big-endian.
constexpr std::size_t kHeadBytes = 4;
constexpr std::size_t kEntryBytes = 24;
constexpr std::size_t kNodesAtOnce = 512;
constexpr std::int64_t kRoot = 1;

/// Returns the size that the module chose for nodes.
std::size_t create(Database& database, const std::string& name) {
  database.execute(
      fmt::format("CREATE VIRTUAL TABLE {} USING rtree_i32(id, min_x, max_x, min_y, max_y)", name));
  return database.integer(fmt::format("SELECT length(data) FROM {}_node", name));
}

std::array<std::int32_t, 4> bounds(std::span<const Entry> entries) {
  std::array<std::int32_t, 4> box = entries.front().box;
  for (const Entry& entry : entries) {
    box = {std::min(box[0], entry.box[0]), std::max(box[1], entry.box[1]),
           std::min(box[2], entry.box[2]), std::max(box[3], entry.box[3])};
  }
  return box;
}

/// Orders the entries so that each run of `capacity` is compact, by halving across the longer side.
void arrange(std::span<Entry> entries, std::size_t capacity) {
  if (entries.size() <= capacity) return;
  const auto box = bounds(entries);
  const int axis = box[1] - box[0] > box[3] - box[2] ? 0 : 2;
  const std::size_t half = (entries.size() + capacity - 1) / capacity / 2 * capacity;
  std::ranges::nth_element(entries, entries.begin() + half, {},
                           [axis](const Entry& entry) { return entry.box[axis]; });
  arrange(entries.first(half), capacity);
  arrange(entries.subspan(half), capacity);
}

template <int kBytes>
std::uint8_t* put(std::uint8_t* at, std::uint64_t value) {
  for (int i = kBytes - 1; i >= 0; --i) *at++ = static_cast<std::uint8_t>(value >> (8 * i));
  return at;
}

}  // namespace

PackedRtree::PackedRtree(Database& database, const std::string& name)
    : node_bytes_(create(database, name)),
      capacity_((node_bytes_ - kHeadBytes) / kEntryBytes),
      insert_node_(database, fmt::format("REPLACE INTO {}_node VALUES (?, ?)", name)),
      leaf_links_(database, name + "_rowid", 2),
      node_links_(database, name + "_parent", 2) {}

void PackedRtree::add(const Entry& entry) { add(entry, 0); }

void PackedRtree::add(const Entry& entry, std::size_t level) {
  if (level == levels_.size()) levels_.emplace_back();
  if (levels_[level].size() == kNodesAtOnce * capacity_) pack(level, false);
  levels_[level].push_back(entry);
}

void PackedRtree::finish() {
  if (levels_.front().empty()) return;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    pack(level, level + 1 == levels_.size() && levels_[level].size() <= capacity_);
  }
  leaf_links_.finish();
  node_links_.finish();
}

void PackedRtree::pack(std::size_t level, bool root) {
  std::vector<Entry>& entries = levels_[level];
  // Links are inserted in the order of their ids, which only appends to their table.
  std::vector<std::pair<std::int64_t, std::int64_t>> links;
  links.reserve(entries.size());
  arrange(entries, capacity_);
  for (std::span<const Entry> rest = entries; !rest.empty();) {
    const auto children = rest.first(std::min(rest.size(), capacity_));
    rest = rest.subspan(children.size());
    const Entry node = write_node(children, root ? kRoot : next_node_++, root ? level : 0);
    for (const Entry& child : children) links.emplace_back(child.id, node.id);
    if (!root) add(node, level + 1);
  }
  entries.clear();
  std::ranges::sort(links, {}, [](const auto& link) { return link.first; });
  Inserter<std::int64_t>& table = level == 0 ? leaf_links_ : node_links_;
  for (const auto& [child, node] : links) {
    table.add(child);
    table.add(node);
  }
}

Entry PackedRtree::write_node(std::span<const Entry> entries, std::int64_t id, int depth) {
  std::vector<std::uint8_t> bytes(node_bytes_);
  std::uint8_t* at = put<2>(put<2>(bytes.data(), depth), entries.size());
  for (const Entry& entry : entries) {
    at = put<8>(at, entry.id);
    for (const std::int32_t side : entry.box) at = put<4>(at, side);
  }
  insert_node_.run(id, std::span<const std::uint8_t>(bytes));
  return {id, bounds(entries)};
}

}  // namespace smalti
