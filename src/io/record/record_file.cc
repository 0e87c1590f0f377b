#include "io/record/record_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <memory>

#include "io/gzip_writer.h"
#include "io/output_file.h"
#include "io/record/checksum.h"
#include "io/record/record_room.h"
#include "smalti/error.h"

namespace smalti::record {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMarker = R"({"smalti_record":)";
/// With the format's version. The checksum follows.
constexpr std::string_view kOpening = R"({"smalti_record":1,"checksum":")";
/// A larger file has its record beside it, so that it need not be held in memory.
constexpr std::size_t kLargestInside = 256 << 20;

std::string record_text(std::string_view checksum, std::string_view facts) {
  return fmt::format("{}{}\",{}\n", kOpening, checksum, facts.substr(1));
}

/// Decompressed. Empty if it cannot be read, or is too large.
std::string load(const fs::path& path, std::size_t largest) {
  std::error_code error;
  if (stamp_of(path).empty() || fs::file_size(path, error) > largest) return "";
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  std::string bytes;
  std::array<char, 1 << 16> piece;
  for (int count = 1; file && count > 0 && bytes.size() <= largest;) {
    count = gzread(file.get(), piece.data(), piece.size());
    if (count == 0) return bytes;
    if (count > 0) bytes.append(piece.data(), count);
  }
  return "";
}

void save(const fs::path& path, std::string_view bytes, bool gzip) {
  // ext4 flushes a file that is emptied and written again, which takes milliseconds.
  fs::remove(path);
  FileWriter file(path);
  if (gzip) {
    GzipWriter compressor(file);
    compressor.write(bytes.data(), bytes.size());
    compressor.finish();
  } else {
    file.write(bytes.data(), bytes.size());
  }
  file.close();
}

std::string checksum_around(std::string_view file, std::size_t at, std::size_t size,
                            const Room& room) {
  const std::size_t end = at + size + (room.seal != nullptr ? 4 : 0);
  return checksum_of_bytes({file.substr(0, at), file.substr(std::min(end, file.size()))});
}

bool put_inside(const fs::path& path, std::string_view facts) {
  const Room* room = room_in(path);
  std::string file = room != nullptr ? load(path, kLargestInside) : "";
  if (file.empty()) return false;
  const std::string blank = record_text(std::string(kChecksumDigits, '0'), facts);
  const std::optional<std::size_t> at = room->insert(file, blank);
  if (!at) return false;
  file.replace(*at + kOpening.size(), kChecksumDigits,
               checksum_around(file, *at, blank.size(), *room));
  if (room->seal != nullptr) room->seal(file, *at, blank.size());
  save(path, file, room->gzip);
  return true;
}

}  // namespace

std::string attach_record(const fs::path& file, std::string_view facts, const Context& context) {
  return put_inside(file, facts) ? "" : record_text(checksum_of_file(file, context), facts);
}

std::string read_record(const fs::path& file, const Context& context) {
  const auto fail = [&](std::string_view cause) {
    throw InputError(fmt::format("{} {}", file.string(), cause));
  };
  if (stamp_of(file).empty()) fail("is not a file");
  const Room* room = room_in(file);
  const std::string bytes = room != nullptr ? load(file, 2 * kLargestInside) : "";
  const std::size_t at = bytes.find(kMarker);
  const bool inside = room != nullptr && at != std::string::npos;
  const std::string text = inside ? bytes.substr(at, bytes.find('\n', at) - at + 1)
                                  : load(record_beside(file), kLargestInside);
  if (!text.starts_with(kMarker)) fail("has no record; a batch or --record makes one");
  if (!text.starts_with(kOpening)) fail("has a record of a format that this version cannot read");
  const std::string checksum =
      inside ? checksum_around(bytes, at, text.size(), *room) : checksum_of_file(file, context);
  if (text.compare(kOpening.size(), kChecksumDigits, checksum) != 0) {
    fail("has changed since it was made, so its record does not describe it");
  }
  return text;
}

}  // namespace smalti::record
