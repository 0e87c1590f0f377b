// JPEG tiles, through libjpeg-turbo.
#include <algorithm>
#include <array>

#include "io/jpeg_errors.h"
#include "io/slide/codecs.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

J_COLOR_SPACE stored_colours(const jpeg_decompress_struct& jpeg, bool container_says_ycbcr) {
  const jpeg_component_info* const component = jpeg.comp_info;
  const bool named_rgb = component[0].component_id == 'R' && component[1].component_id == 'G';
  if (jpeg.saw_JFIF_marker != 0 || jpeg.saw_Adobe_marker != 0 || named_rgb) {
    return jpeg.jpeg_color_space;
  }
  // Nobody subsamples green and blue.
  const bool subsampled = component[0].h_samp_factor != component[1].h_samp_factor ||
                          component[0].v_samp_factor != component[1].v_samp_factor;
  return subsampled || container_says_ycbcr ? JCS_YCbCr : JCS_RGB;
}

/// For one tile. One that was used again would lend a tile the tables of the one before.
class Decoder {
 public:
  Decoder() { jpeg_.err = &errors_; }
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  DecodedSize decode(const CodedTile& tile, RgbView to) {
    if (setjmp(errors_.escape) != 0) throw InputError(errors_.message.data());
    read_header(tile, to);
    read_pixels(to);
    return {static_cast<int>(jpeg_.output_width), static_cast<int>(jpeg_.output_height)};
  }

 private:
  // An error jumps out of these two, so they hold nothing that has a destructor.
  void read_header(const CodedTile& tile, RgbView to) {
    jpeg_create_decompress(&jpeg_);
    if (!tile.tables.empty()) {
      jpeg_mem_src(&jpeg_, tile.tables.data(), tile.tables.size());
      jpeg_read_header(&jpeg_, FALSE);
    }
    jpeg_mem_src(&jpeg_, tile.bytes.data(), tile.bytes.size());
    jpeg_read_header(&jpeg_, TRUE);
    if (jpeg_.num_components == 3) jpeg_.jpeg_color_space = stored_colours(jpeg_, tile.ycbcr);
    jpeg_.out_color_space = to.channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_.scale_num = 1;
    jpeg_.scale_denom = tile.reduction;
    jpeg_calc_output_dimensions(&jpeg_);
    if (static_cast<int>(jpeg_.output_width) > to.width ||
        static_cast<int>(jpeg_.output_height) > to.height) {
      throw InputError("its JPEG is larger than a tile");
    }
  }

  void read_pixels(RgbView to) {
    jpeg_start_decompress(&jpeg_);
    std::array<JSAMPROW, 16> rows{};
    while (jpeg_.output_scanline < jpeg_.output_height) {
      const auto count =
          std::min<JDIMENSION>(rows.size(), jpeg_.output_height - jpeg_.output_scanline);
      for (JDIMENSION i = 0; i < count; ++i) {
        rows[i] = to.row(static_cast<int>(jpeg_.output_scanline + i));
      }
      jpeg_read_scanlines(&jpeg_, rows.data(), count);
    }
    // Bytes left over are how most damage in the middle of a tile shows.
    jpeg_finish_decompress(&jpeg_);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg::Errors<Decoder> errors_;
};

}  // namespace

DecodedSize decode_jpeg(const CodedTile& tile, RgbView to) { return Decoder().decode(tile, to); }

}  // namespace smalti::slide
