// The room that each file format has for a line of text.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace smalti::record {

struct Room {
  std::string_view ending;
  /// Puts the text into a file as Smalti writes it, and returns where it lies. For a variant of
  /// the format that has no room it changes nothing, and returns nothing.
  std::optional<std::size_t> (*insert)(std::string& file, std::string_view text);
  /// Null, unless the four bytes after the text depend on it. It then sets them.
  void (*seal)(std::string& file, std::size_t at, std::size_t size) = nullptr;
  /// The functions are for the file once it is decompressed.
  bool gzip = false;
};

/// By the file's name. Null if its format has none.
const Room* room_in(const std::filesystem::path& file);

}  // namespace smalti::record
