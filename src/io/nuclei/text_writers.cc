// CSV, and GeoJSON as QuPath imports it.
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "core/execution.h"
#include "io/gzip_writer.h"
#include "io/nuclei/fields.h"
#include "io/nuclei/writer.h"

namespace smalti {
namespace {

constexpr std::size_t kNucleiInPiece = 256;
constexpr std::size_t kPiecesAtOnce = 32;
/// No valid nucleus takes more bytes in either format.
constexpr std::size_t kLongestRecord = 1024;

char* put(char* at, std::string_view text) {
  std::memcpy(at, text.data(), text.size());
  return at + text.size();
}

/// In integers, which is several times as fast as printing a double.
template <int kScale>
char* put_number(char* at, double value) {
  const std::int64_t parts = to_parts(value, kScale);
  if (parts < 0) *at++ = '-';
  const std::uint64_t size = std::abs(parts);
  at = std::to_chars(at, at + 10, static_cast<std::uint32_t>(size / kScale)).ptr;
  *at++ = '.';
  const auto fraction = static_cast<std::uint32_t>(size % kScale);
  for (int unit = kScale / 10; unit > 0; unit /= 10) {
    *at++ = static_cast<char>('0' + fraction / unit % 10);
  }
  return at;
}

struct TextFormat {
  std::string head;
  /// Writes one record, which starts with `separator`, and returns its end.
  std::function<char*(char*, const Nucleus&)> record;
  /// What the file's first record goes without.
  std::string_view separator;
  std::string_view tail;
};

class TextWriter : public NucleiWriter {
 public:
  TextWriter(std::function<void(std::string_view)> take, TextFormat format)
      : take_(std::move(take)), format_(std::move(format)), skip_(format_.separator.size()) {
    emit(format_.head);
  }

  void write(std::span<const Nucleus> nuclei) override {
    while (!nuclei.empty()) {
      const auto batch = nuclei.first(std::min(nuclei.size(), kPiecesAtOnce * kNucleiInPiece));
      nuclei = nuclei.subspan(batch.size());
      std::vector<std::string_view> pieces((batch.size() + kNucleiInPiece - 1) / kNucleiInPiece);
      parallel_for(pieces.size(), [&](std::size_t i) {
        const auto rest = batch.subspan(i * kNucleiInPiece);
        char* const start = &room_[i * kNucleiInPiece * kLongestRecord];
        char* end = start;
        for (const Nucleus& nucleus : rest.first(std::min(rest.size(), kNucleiInPiece))) {
          end = format_.record(end, nucleus);
        }
        pieces[i] = {start, end};
      });
      for (const std::string_view piece : pieces) emit(piece.substr(std::exchange(skip_, 0)));
    }
  }

  void append(std::span<const std::byte> packed) override {
    separate();
    emit({reinterpret_cast<const char*>(packed.data()), packed.size()});
  }

  void finish() override { emit(format_.tail); }

  /// For records that come without their first separator.
  void separate() { emit(format_.separator.substr(std::exchange(skip_, 0))); }

 private:
  void emit(std::string_view text) {
    if (!text.empty()) take_(text);
  }

  std::function<void(std::string_view)> take_;
  TextFormat format_;
  std::size_t skip_;
  std::unique_ptr<char[]> room_ =
      std::make_unique_for_overwrite<char[]>(kPiecesAtOnce * kNucleiInPiece * kLongestRecord);
};

class TextFileWriter : public NucleiWriter {
 public:
  TextFileWriter(const std::filesystem::path& path, TextFormat format, bool compressed)
      : file_(path),
        gzip_(compressed ? std::make_unique<GzipWriter>(file_) : nullptr),
        text_([this](std::string_view text) { put(text); }, std::move(format)) {}

  void write(std::span<const Nucleus> nuclei) override { text_.write(nuclei); }

  void append(std::span<const std::byte> packed) override {
    if (!gzip_) return text_.append(packed);
    text_.separate();
    gzip_->append(packed);
  }

  void finish() override {
    text_.finish();
    if (gzip_) gzip_->finish();
    file_.close();
  }

 private:
  void put(std::string_view text) {
    if (gzip_) return gzip_->write(text.data(), text.size());
    file_.write(text.data(), text.size());
  }

  FileWriter file_;
  std::unique_ptr<GzipWriter> gzip_;
  TextWriter text_;
};

char* put_row(char* at, const Nucleus& nucleus) {
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    ((at = put_number<kNucleusFields[kIndex].scale>(at, nucleus.*kNucleusFields[kIndex].member),
      *at++ = ','),
     ...);
  }
  (std::make_index_sequence<kNucleusFields.size()>());
  at[-1] = '\n';
  return at;
}

constexpr int kCorners = 16;
using Corners = std::array<std::array<double, 2>, kCorners>;

/// A regular polygon with the unit circle's area, so that QuPath measures the ellipse's.
Corners unit_polygon() {
  constexpr double kStep = 2 * std::numbers::pi / kCorners;
  const double radius = std::sqrt(kStep / std::sin(kStep));
  Corners corners;
  for (int i = 0; i < kCorners; ++i) {
    corners[i] = {radius * std::cos(i * kStep), radius * std::sin(i * kStep)};
  }
  return corners;
}

char* put_feature(char* at, const Nucleus& n, const Corners& corners, int left, int top) {
  at = put(at, ",\n{\"type\":\"Feature\",\"geometry\":{\"type\":\"Polygon\",\"coordinates\":[[");
  const double cos = std::cos(n.angle);
  const double sin = std::sin(n.angle);
  for (int i = 0; i <= kCorners; ++i) {
    const double along = corners[i % kCorners][0] * n.semi_major;
    const double across = corners[i % kCorners][1] * n.semi_minor;
    at = put_number<kPixelScale>(put(at, "["), n.x - left + along * cos - across * sin);
    at = put_number<kPixelScale>(put(at, ","), n.y - top + along * sin + across * cos);
    at = put(at, "],");
  }
  at = put(at - 1, R"(]]},"properties":{"objectType":"detection","measurements":{"Area um^2":)");
  at = put_number<kAreaScale>(at, n.area);
  at = put_number<kFineScale>(put(at, R"(,"Eccentricity":)"), n.eccentricity);
  at = put_number<kFineScale>(put(at, R"(,"Haematoxylin":)"), n.haematoxylin);
  at = put_number<kFineScale>(put(at, R"(,"Score":)"), n.score);
  return put(at, "}}}");
}

TextFormat geojson_format(const NucleiSource& source) {
  const auto record = [corners = unit_polygon(), left = source.bounds_x, top = source.bounds_y](
                          char* at, const Nucleus& nucleus) {
    return put_feature(at, nucleus, corners, left, top);
  };
  return {R"({"type":"FeatureCollection","features":[)", record, ",", "\n]}\n"};
}

TextFormat csv_format() {
  TextFormat format{.record = put_row};
  for (const NucleusField& field : kNucleusFields) format.head.append(field.name).push_back(',');
  format.head.back() = '\n';
  return format;
}

/// The writer adds the first separator, since only it knows if one is due.
Bytes pack_text(std::span<const Nucleus> nuclei, const TextFormat& format, bool compressed) {
  const auto room = std::make_unique_for_overwrite<char[]>(nuclei.size() * kLongestRecord);
  char* end = room.get();
  for (const Nucleus& nucleus : nuclei) end = format.record(end, nucleus);
  const std::span text(room.get() + format.separator.size(), end);
  if (compressed) {
    return GzipWriter::compress({reinterpret_cast<std::uint8_t*>(text.data()), text.size()});
  }
  const std::span<const std::byte> bytes = std::as_bytes(text);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::unique_ptr<NucleiWriter> make_csv_writer(const std::filesystem::path& path) {
  return std::make_unique<TextFileWriter>(path, csv_format(), false);
}

std::unique_ptr<NucleiWriter> make_geojson_writer(const std::filesystem::path& path,
                                                  const NucleiSource& source, bool compressed) {
  return std::make_unique<TextFileWriter>(path, geojson_format(source), compressed);
}

std::unique_ptr<NucleiWriter> make_geojson_writer(const std::function<void(std::string_view)>& take,
                                                  const NucleiSource& source) {
  return std::make_unique<TextWriter>(take, geojson_format(source));
}

Bytes pack_csv(std::span<const Nucleus> nuclei) { return pack_text(nuclei, csv_format(), false); }

Bytes pack_geojson(std::span<const Nucleus> nuclei, const NucleiSource& source, bool compressed) {
  return pack_text(nuclei, geojson_format(source), compressed);
}

}  // namespace smalti
