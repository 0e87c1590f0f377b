// One tiled directory of a TIFF. JPEG and JPEG 2000 tiles bypass libtiff, which cannot shrink them
// as it decodes; it decodes every other kind.
#include <fmt/format.h>

#include <array>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "io/slide/coded_level.h"
#include "io/slide/formats.h"
#include "io/slide/tiff_file.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

namespace fs = std::filesystem;

// Compression numbers that libtiff does not know.
constexpr std::uint16_t kJpeg2000Ycbcr = 33003;
constexpr std::uint16_t kJpeg2000Lossy = 33004;
constexpr std::uint16_t kJpeg2000Rgb = 33005;

/// A handle of its own and a buffer, with which one thread decodes tiles.
class RgbaReader {
 public:
  RgbaReader(const fs::path& path, std::uint64_t directory) : tiff_(path) {
    tiff_.go_to(directory);
    std::array<char, 1024> refusal{};
    if (TIFFRGBAImageBegin(&image_, tiff_.get(), /*stop on error*/ 1, refusal.data()) == 0) {
      throw InputError(fmt::format("its tiles are of an unknown kind ({})", refusal.data()));
    }
    image_.req_orientation = image_.orientation;  // As stored, as slide viewers show them.
  }
  ~RgbaReader() { TIFFRGBAImageEnd(&image_); }
  RgbaReader(const RgbaReader&) = delete;
  RgbaReader& operator=(const RgbaReader&) = delete;

  void read(const Rectangle& part, RgbView to) {
    pixels_.resize(static_cast<std::size_t>(part.width) * part.height);
    image_.col_offset = part.x;
    image_.row_offset = part.y;
    tiff_.check(TIFFRGBAImageGet(&image_, pixels_.data(), part.width, part.height) != 0);
    const std::uint32_t* from = pixels_.data();
    for (int y = 0; y < part.height; ++y) {
      std::uint8_t* out = to.row(y);
      for (int x = 0; x < part.width; ++x) {
        const std::uint32_t pixel = *from++;
        *out++ = over_white(TIFFGetR(pixel), TIFFGetA(pixel));
        *out++ = over_white(TIFFGetG(pixel), TIFFGetA(pixel));
        *out++ = over_white(TIFFGetB(pixel), TIFFGetA(pixel));
      }
    }
  }

 private:
  TiffFile tiff_;
  TIFFRGBAImage image_{};
  std::vector<std::uint32_t> pixels_;
};

class RgbaLevel : public Level {
 public:
  RgbaLevel(const TileGrid& its_grid, fs::path path, std::uint64_t directory,
            const std::vector<Extent>& extents)
      : Level(its_grid), path_(std::move(path)), directory_(directory), present_(grid.tiles()) {
    for (std::size_t i = 0; i < present_.size(); ++i) present_[i] = extents[i].size > 0;
    idle_.push_back(take_reader());
  }

  bool has(int column, int row) const override { return present_[grid.index(column, row)]; }

  void read(int column, int row, int /*reduction*/, RgbView tile) const override {
    std::unique_ptr<RgbaReader> reader = take_reader();
    reader->read(grid.visible(column, row), tile);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(reader));
  }

 private:
  std::unique_ptr<RgbaReader> take_reader() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<RgbaReader>(path_, directory_);
    std::unique_ptr<RgbaReader> reader = std::move(idle_.back());
    idle_.pop_back();
    return reader;
  }

  fs::path path_;
  std::uint64_t directory_;
  std::vector<bool> present_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<RgbaReader>> idle_;
};

/// Nothing for tiles that are left to libtiff.
std::optional<TileCoding> direct_coding(const TiffFile& tiff) {
  const auto compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  const auto samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const bool planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  TileCoding coding;
  coding.planes = planar && samples >= 3 ? 3 : 1;
  coding.ycbcr = compression == kJpeg2000Ycbcr ||
                 tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR;
  if (compression == kJpeg2000Ycbcr || compression == kJpeg2000Lossy ||
      compression == kJpeg2000Rgb || compression == COMPRESSION_JP2000) {
    coding.codec = Codec::kJpeg2000;
    // libvips puts YCbCr under this number, and others RGB.
    coding.may_be_ycbcr = compression == kJpeg2000Lossy && coding.planes == 1;
    return coding;
  }
  if (compression != COMPRESSION_JPEG || samples != 3) {
    if (TIFFIsCODECConfigured(compression) != 0) return std::nullopt;
    throw InputError(
        fmt::format("its tiles have TIFF compression {}, which is not supported", compression));
  }
  coding.codec = Codec::kJpeg;
  std::uint32_t size = 0;
  const std::uint8_t* tables = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_JPEGTABLES, &size, &tables) != 0) {
    coding.jpeg_tables.assign(tables, tables + size);
  }
  return coding;
}

std::vector<Extent> read_extents(TiffFile& tiff, std::size_t count) {
  tiff.check(TIFFNumberOfTiles(tiff.get()) >= count);
  std::vector<Extent> extents(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    int no_offset = 0;
    int no_size = 0;
    extents[i].offset = TIFFGetStrileOffsetWithErr(tiff.get(), i, &no_offset);
    extents[i].size = TIFFGetStrileByteCountWithErr(tiff.get(), i, &no_size);
    tiff.check(no_offset == 0 && no_size == 0);
  }
  return extents;
}

}  // namespace

std::unique_ptr<Level> make_tiff_level(const fs::path& path, TiffFile& tiff) {
  const TileGrid grid = tiff_grid(tiff);
  std::optional<TileCoding> coding = direct_coding(tiff);
  std::vector<Extent> extents = read_extents(tiff, grid.tiles() * (coding ? coding->planes : 1));
  if (!coding) {
    return std::make_unique<RgbaLevel>(grid, path, TIFFCurrentDirOffset(tiff.get()), extents);
  }
  return make_coded_level(grid, std::move(*coding), {std::make_shared<SourceFile>(path)},
                          std::move(extents));
}

}  // namespace smalti::slide
