// Reading a .sqlite result, in constant memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "io/nuclei/database.h"
#include "io/nuclei/source.h"
#include "smalti/image.h"

namespace smalti {

/// Whether the file starts as an SQLite database does.
bool is_database(const std::filesystem::path& path);

/// Throws InputError, naming the file, if it is damaged, not a result, or of a newer version.
class DatabaseReader {
 public:
  explicit DatabaseReader(const std::filesystem::path& path);

  const NucleiSource& source() const { return source_; }
  /// The number of nuclei, or more if rows have been deleted.
  std::int64_t last_id();
  /// The next few thousand nuclei, which are valid; none after the last.
  std::vector<Nucleus> read();
  /// By the index, and in order: up to `most` of the nuclei whose bounding boxes reach
  /// into these pixels.
  std::vector<Nucleus> read_near(const Rectangle& pixels, std::size_t most);

 private:
  Database database_;
  NucleiSource source_;
  Statement rows_;
  bool ended_ = false;
};

}  // namespace smalti
