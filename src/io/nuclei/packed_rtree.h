// An SQLite R*Tree, built from the leaves up as its entries stream by. Inserting them through the
// R*Tree module would take a large part of the time that detecting them does. The nodes go straight
// into the module's three tables, in its documented layout, and the result is an ordinary R*Tree.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "io/nuclei/database.h"

namespace smalti {

class PackedRtree {
 public:
  struct Entry {
    std::int64_t id = 0;
    std::array<std::int32_t, 4> box{};  ///< min_x, max_x, min_y, max_y
  };

  /// Creates the virtual table, which must not be queried through this connection.
  PackedRtree(Database& database, const std::string& name);

  /// Ids rise. Queries are quick if entries come in bands, as from top to bottom.
  void add(const Entry& entry);
  void finish();

 private:
  void add(const Entry& entry, std::size_t level);
  void pack(std::size_t level, bool root);
  Entry write_node(std::span<const Entry> entries, std::int64_t id, int depth);

  std::size_t node_bytes_;
  std::size_t capacity_;
  Statement insert_node_;
  Inserter<std::int64_t> leaf_links_;
  Inserter<std::int64_t> node_links_;
  /// The entries that wait for a node, by level from the leaves up.
  std::deque<std::vector<Entry>> levels_{1};
  /// The root is 1.
  std::int64_t next_node_ = 2;
};

}  // namespace smalti
