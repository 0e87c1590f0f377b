#include "io/text_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "smalti/error.h"

namespace smalti {

void fail_to_read(const std::filesystem::path& path, std::string_view cause) {
  throw InputError(fmt::format("cannot read {}: {}", path.string(), cause));
}

std::string read_text_file(const std::filesystem::path& path, std::size_t most_megabytes) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) fail_to_read(path, std::generic_category().message(errno));
  std::string text;
  std::array<char, 1 << 16> piece;
  for (int count = 0; (count = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), count);
    if (text.starts_with("PK\3\4")) fail_to_read(path, "it is a ZIP archive; unpack it first");
    if (text.find('\0', text.size() - count) != std::string::npos) {
      fail_to_read(path, "it is binary or UTF-16; save it as UTF-8 text");
    }
    if (text.size() > most_megabytes * 1'000'000) {
      fail_to_read(path, fmt::format("it is longer than {} MB", most_megabytes));
    }
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) fail_to_read(path, std::generic_category().message(errno));
  if (status != Z_OK) fail_to_read(path, "its compressed data are damaged or cut short");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace smalti
