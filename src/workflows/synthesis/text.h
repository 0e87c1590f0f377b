// Lists in options, and writing small files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/file_writer.h"
#include "io/output_file.h"

namespace smalti::synthesis {

inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.emplace_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

/// Declares an output, and returns where to write it.
inline std::filesystem::path staged(OutputFiles& outputs, const std::filesystem::path& output) {
  outputs.declare(output);
  return outputs.stage(output);
}

inline void write_text(const std::filesystem::path& path, std::string_view text) {
  FileWriter file(path);
  file.write(text.data(), text.size());
  file.close();
}

}  // namespace smalti::synthesis
