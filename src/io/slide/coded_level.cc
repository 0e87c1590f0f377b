#include "io/slide/coded_level.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "io/dicom/fragments.h"
#include "io/slide/codecs.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// Requires as many bytes as `to` has samples.
DecodedSize copy_raw(const CodedTile& tile, RgbView to) {
  const std::size_t row = static_cast<std::size_t>(to.width) * to.channels;
  for (int y = 0; y < to.height; ++y) std::memcpy(to.row(y), &tile.bytes[y * row], row);
  if (tile.ycbcr && to.channels == 3) ycbcr_to_rgb(to);
  return {to.width, to.height};
}

/// Under any stain, green varies about as much as red or more. Chroma varies far less than luma.
bool looks_like_ycbcr(PictureView pixels) {
  std::array<std::int64_t, 3> change{};
  for (int y = 0; y < pixels.height; ++y) {
    for (int x = 1; x < pixels.width; ++x) {
      for (int c = 0; c < 3; ++c) change[c] += std::abs(pixels(x, y, c) - pixels(x - 1, y, c));
    }
  }
  return 2 * change[1] < change[0] && change[2] < change[0];
}

class CodedLevel : public Level {
 public:
  CodedLevel(const TileGrid& its_grid, TileCoding coding,
             std::vector<std::shared_ptr<const SourceFile>> files, std::vector<Extent> extents)
      : Level(its_grid),
        coding_(std::move(coding)),
        files_(std::move(files)),
        extents_(std::move(extents)) {
    most_reduction = codec_reduction();
    while (grid.tile_width % most_reduction != 0 || grid.tile_height % most_reduction != 0) {
      most_reduction /= 2;
    }
    decodes_to_ycbcr_ = coding_.may_be_ycbcr && fullest_tile_is_ycbcr();
  }

  bool has(int column, int row) const override {
    return extents_[grid.index(column, row)].size > 0;
  }

  void read(int column, int row, int reduction, RgbView tile) const override {
    if (coding_.planes == 1) {
      read_plane(column, row, 0, reduction, tile);
      if (decodes_to_ycbcr_) ycbcr_to_rgb(tile);
      return;
    }
    Picture plane(tile.width, tile.height);
    for (int c = 0; c < coding_.planes; ++c) {
      const DecodedSize size = read_plane(column, row, c, reduction, plane.view());
      for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) tile(x, y, c) = plane(x, y);
      }
    }
    if (coding_.ycbcr) ycbcr_to_rgb(tile);
  }

 private:
  int codec_reduction() const {
    if (coding_.codec != Codec::kJpeg2000) {
      return coding_.codec == Codec::kJpeg ? kMostJpegReduction : 1;
    }
    const auto first = std::ranges::find_if(extents_, [](const Extent& at) { return at.size > 0; });
    try {
      return first == extents_.end() ? 1 : most_jpeg2000_reduction(fetch(*first));
    } catch (const InputError&) {
      return 1;  // Reading the tile reports it, with its position.
    }
  }

  bool fullest_tile_is_ycbcr() const {
    const auto index =
        static_cast<int>(std::ranges::max_element(extents_, {}, &Extent::size) - extents_.begin());
    const int column = index % grid.columns();
    const int row = index / grid.columns();
    if (extents_[index].size == 0) return false;
    const Rectangle visible = grid.visible(column, row);
    Picture tile(grid.tile_width, grid.tile_height, 3);
    try {
      read_plane(column, row, 0, 1, tile.view());
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("the tile at x = {}, y = {} of the level that is {} wide is corrupt: {}",
                      visible.x, visible.y, grid.width, error.what()));
    }
    return looks_like_ycbcr(tile.view().crop({0, 0, visible.width, visible.height}));
  }

  Bytes fetch(const Extent& extent) const {
    // No codec doubles the size of four 16-bit channels.
    if (extent.size > std::uint64_t{16} * grid.tile_width * grid.tile_height + (1 << 22)) {
      throw InputError("it has more bytes than a tile can");
    }
    Bytes bytes(extent.size);
    files_[extent.file]->read(extent.offset, bytes);
    if (extent.in_items) dicom::strip_item_headers(bytes);
    return bytes;
  }

  DecodedSize read_plane(int column, int row, int plane, int reduction, RgbView to) const {
    const Bytes bytes = fetch(extents_[plane * grid.tiles() + grid.index(column, row)]);
    const CodedTile tile{bytes, coding_.jpeg_tables, coding_.ycbcr, reduction};
    const DecodedSize size = coding_.codec == Codec::kJpeg       ? decode_jpeg(tile, to)
                             : coding_.codec == Codec::kJpeg2000 ? decode_jpeg2000(tile, to)
                                                                 : copy_raw(tile, to);
    // Some writers leave out what lies beyond the image's edge.
    const Rectangle visible = grid.visible(column, row);
    if (size.width * reduction < visible.width || size.height * reduction < visible.height) {
      throw InputError("it has fewer pixels than a tile");
    }
    return size;
  }

  TileCoding coding_;
  std::vector<std::shared_ptr<const SourceFile>> files_;
  std::vector<Extent> extents_;
  bool decodes_to_ycbcr_ = false;
};

}  // namespace

std::unique_ptr<Level> make_coded_level(const TileGrid& grid, TileCoding coding,
                                        std::vector<std::shared_ptr<const SourceFile>> files,
                                        std::vector<Extent> extents) {
  return std::make_unique<CodedLevel>(grid, std::move(coding), std::move(files),
                                      std::move(extents));
}

}  // namespace smalti::slide
