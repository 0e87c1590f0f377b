#include "io/record/journal_lines.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "io/file_writer.h"
#include "smalti/error.h"

namespace smalti::record {

// A line begins with a line break, each field ends in a tab, and \. ends the line.
std::string encode_line(const Fields& fields) {
  std::string line = "\n";
  for (const std::string& field : fields) {
    for (const char c : field) {
      if (c == '\t' || c == '\n' || c == '\\') line += '\\';
      line += c == '\t' ? 't' : c == '\n' ? 'n' : c;
    }
    line += '\t';
  }
  return line + "\\.";
}

std::vector<Fields> decode_lines(std::string_view text) {
  std::vector<Fields> lines;
  Fields fields;
  std::string field;
  bool escaped = false;
  for (const char c : text) {
    if (c == '\n' || (escaped && c == '.')) {
      if (c == '.' && !fields.empty()) lines.push_back(fields);
      fields.clear();
      field.clear();
    } else if (escaped) {
      field += c == 't' ? '\t' : c == 'n' ? '\n' : c;
    } else if (c == '\t') {
      fields.push_back(field);
      field.clear();
    } else if (c != '\\') {
      field += c;
    }
    escaped = !escaped && c == '\\';
  }
  return lines;
}

void append_text(int descriptor, std::string_view text) {
  const ssize_t count = write(descriptor, text.data(), text.size());
  if (count != std::ssize(text)) fail_to_write("the batch's journal", count < 0 ? errno : ENOSPC);
}

std::string read_text(int descriptor, std::size_t offset) {
  std::string text;
  std::array<char, 1 << 16> piece;
  for (;;) {
    const ssize_t count =
        pread(descriptor, piece.data(), piece.size(), static_cast<off_t>(offset + text.size()));
    if (count == 0) return text;
    if (count < 0) {
      throw Error("cannot read the batch's journal: " + std::generic_category().message(errno));
    }
    text.append(piece.data(), count);
  }
}

std::string journal_name(const std::filesystem::path& path) {
  // Not lexically_normal(): after a link to a folder, ".." leads elsewhere.
  std::filesystem::path name;
  for (const std::filesystem::path& part : path) {
    if (!part.empty() && part != ".") name /= part;
  }
  return name.empty() ? "." : name.string();
}

}  // namespace smalti::record
