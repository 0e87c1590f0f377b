// One tiled directory of a TIFF. JPEG and JPEG 2000 tiles bypass libtiff, which cannot shrink them
// as it decodes; it decodes every other kind.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/memory.h"
#include "core/white_level.h"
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

constexpr int kMostSample = 65535;

/// A handle of its own and a buffer, with which one thread decodes tiles.
class RgbaReader {
 public:
  RgbaReader(const fs::path& path, std::uint64_t directory, int white) : tiff_(path) {
    tiff_.go_to(directory);
    std::array<char, 1024> refusal{};
    if (TIFFRGBAImageBegin(&image_, tiff_.get(), /*stop on error*/ 1, refusal.data()) == 0) {
      throw InputError(fmt::format("its tiles are of an unknown kind ({})", refusal.data()));
    }
    if (tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE) {
      // libtiff rounds a buffer of its own up to whole kilobytes. Some versions then take that for
      // the tile's length, and refuse it.
      raw_.resize(TIFFTileSize(tiff_.get()));
      TIFFReadBufferSetup(tiff_.get(), raw_.data(), std::ssize(raw_));
    }
    image_.req_orientation = image_.orientation;  // As stored, as slide viewers show them.
    if (image_.Bitdepth16To8 != nullptr && white < kMostSample) {
      for (int sample = 0; sample <= kMostSample; ++sample) {
        image_.Bitdepth16To8[sample] =
            static_cast<std::uint8_t>((std::min(sample, white) * kWhite + white / 2) / white);
      }
    }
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
  std::vector<std::byte> raw_;
  TiffFile tiff_;
  TIFFRGBAImage image_{};
  std::vector<std::uint32_t> pixels_;
};

class RgbaLevel : public Level {
 public:
  RgbaLevel(const TileGrid& its_grid, fs::path path, std::uint64_t directory, int white,
            const std::vector<Extent>& extents)
      : Level(its_grid),
        path_(std::move(path)),
        directory_(directory),
        white_(white),
        present_(grid.tiles()) {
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
    if (idle_.empty()) return std::make_unique<RgbaReader>(path_, directory_, white_);
    std::unique_ptr<RgbaReader> reader = std::move(idle_.back());
    idle_.pop_back();
    return reader;
  }

  fs::path path_;
  std::uint64_t directory_;
  int white_;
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
  // It grows with what the file really lists.
  std::vector<Extent> extents;
  for (std::uint32_t i = 0; i < count; ++i) {
    int no_offset = 0;
    int no_size = 0;
    Extent& extent = extents.emplace_back();
    extent.offset = TIFFGetStrileOffsetWithErr(tiff.get(), i, &no_offset);
    extent.size = TIFFGetStrileByteCountWithErr(tiff.get(), i, &no_size);
    tiff.check(no_offset == 0 && no_size == 0);
  }
  return extents;
}

/// It passes over a corrupt tile, which is reported with its position when it is read.
int white_of_tiles(const fs::path& path, const TiffFile& current) {
  TiffFile tiff(path);
  tiff.go_to(TIFFCurrentDirOffset(current.get()));
  const TileGrid grid = tiff_grid(tiff);
  const bool planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int samples = planar ? 1 : tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int colours = std::min(samples, 3);
  require_memory(2.0 * grid.tile_width * grid.tile_height * samples, "a tile");
  Image<std::uint16_t> tile(grid.tile_width, grid.tile_height, samples);
  const auto size = static_cast<tmsize_t>(tile.samples().size() * sizeof(std::uint16_t));
  WhiteMeter meter;
  for (std::uint32_t i = 0; i < grid.tiles() * 3 / colours && !meter.is_settled(); ++i) {
    if (TIFFReadEncodedTile(tiff.get(), i, tile.row(0), size) != size) continue;
    const auto place = static_cast<int>(i % grid.tiles());
    const Rectangle visible = grid.visible(place % grid.columns(), place / grid.columns());
    meter.add(std::as_const(tile).view().crop({0, 0, visible.width, visible.height}), 0, colours);
  }
  return static_cast<int>(meter.white());
}

/// Whether the tiles use all 16 bits before they are cut to 8, or one is corrupt.
bool has_full_range(const Level& level) try {
  const TileGrid& grid = level.grid;
  const int reduction = level.most_reduction;
  Picture tile(grid.tile_width / reduction, grid.tile_height / reduction, 3);
  std::ranges::fill(tile.samples(), 0);
  Image<std::uint16_t> brightest(1, 1);
  WhiteMeter meter;
  for (int row = 0; row < grid.rows(); ++row) {
    for (int column = 0; column < grid.columns(); ++column) {
      if (level.has(column, row)) level.read(column, row, reduction, tile.view());
      brightest(0, 0) = std::ranges::max(tile.samples()) << 8;
      meter.add(std::as_const(brightest).view(), 0, 1);
      if (meter.is_settled()) return true;
    }
  }
  return false;
} catch (const InputError&) {
  return true;  // Reading the tile reports it, with its position.
}

}  // namespace

int sixteen_bit_white(const fs::path& path, TiffFile& tiff) {
  if (tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) != 16) return kMostSample;
  // Making the level also refuses the kinds of tile that cannot be read.
  const std::unique_ptr<Level> level = make_tiff_level(path, tiff, kMostSample);
  if (direct_coding(tiff)) {
    if (has_full_range(*level)) return kMostSample;
    throw InputError(
        "its 16-bit JPEG 2000 tiles hold 14 bits or fewer; save it with 8 bits, or with another "
        "compression");
  }
  return white_of_tiles(path, tiff);
}

std::unique_ptr<Level> make_tiff_level(const fs::path& path, TiffFile& tiff, int white) {
  const TileGrid grid = tiff_grid(tiff);
  std::optional<TileCoding> coding = direct_coding(tiff);
  std::vector<Extent> extents = read_extents(tiff, grid.tiles() * (coding ? coding->planes : 1));
  if (!coding) {
    return std::make_unique<RgbaLevel>(grid, path, TIFFCurrentDirOffset(tiff.get()), white,
                                       extents);
  }
  return make_coded_level(grid, std::move(*coding), {std::make_shared<SourceFile>(path)},
                          std::move(extents));
}

}  // namespace smalti::slide
