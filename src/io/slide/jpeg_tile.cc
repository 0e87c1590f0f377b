// JPEG tiles, through libjpeg-turbo.
#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "io/jpeg_errors.h"
#include "io/slide/codecs.h"
#include "io/slide/jpeg_blocks.h"
#include "smalti/error.h"
// After <jpeglib.h>, which it needs.
#include <jpegint.h>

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

/// Takes the place of libjpeg's entropy decoder, at over twice its speed.
class QuickScan {
 public:
  static bool suits(j_decompress_ptr jpeg) {
    return jpeg->arith_code == 0 && jpeg->restart_interval == 0 &&
           jpeg_has_multiple_scans(jpeg) == 0;
  }

  /// Requires a decoder that has started, and has read no row.
  explicit QuickScan(const jpeg_decompress_struct& jpeg)
      : scan_(jpeg::without_stuffed_bytes({jpeg.src->next_input_byte, jpeg.src->bytes_in_buffer},
                                          AcTable::kMostBytesInBlock)),
        reader_(scan_) {
    components_.reserve(jpeg.comps_in_scan);
    for (const jpeg_component_info* info : std::span(jpeg.cur_comp_info, jpeg.comps_in_scan)) {
      components_.push_back(
          {jpeg::HuffmanTable(jpeg::HuffmanSpec::of(*jpeg.dc_huff_tbl_ptrs[info->dc_tbl_no])),
           AcTable::shared(jpeg::HuffmanSpec::of(*jpeg.ac_huff_tbl_ptrs[info->ac_tbl_no]))});
    }
  }

  /// The blocks of the next unit. False stops the library.
  bool read_unit(const jpeg_decompress_struct& jpeg, JBLOCKROW* blocks) {
    for (int i = 0; i < jpeg.blocks_in_MCU; ++i) {
      if (!reader_.is_sound()) return false;
      Component& component = components_[jpeg.MCU_membership[i]];
      component.last_dc = static_cast<JCOEF>(component.last_dc + component.dc.read(reader_).number);
      (*blocks[i])[0] = component.last_dc;
      component.ac->read(reader_, *blocks[i]);
    }
    return true;
  }

  bool was_flawless() const { return scan_.ends_image && reader_.is_finished(); }

 private:
  struct Component {
    jpeg::HuffmanTable dc;
    std::shared_ptr<const AcTable> ac;
    JCOEF last_dc = 0;
  };

  jpeg::Scan scan_;
  jpeg::BitReader reader_;
  std::vector<Component> components_;
};

/// For one tile. One that was used again would lend a tile the tables of the one before.
class Decoder {
 public:
  Decoder() {
    jpeg_.err = &errors_;
    jpeg_.client_data = this;
  }
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// With `quickly`, it gives nothing for a scan that has any flaw.
  std::optional<DecodedSize> decode(const CodedTile& tile, RgbView to, bool quickly) {
    if (setjmp(errors_.escape) != 0) throw InputError(errors_.message.data());
    read_header(tile, to);
    jpeg_start_decompress(&jpeg_);
    if (quickly && QuickScan::suits(&jpeg_)) {
      quick_.emplace(jpeg_);
      jpeg_.entropy->decode_mcu = read_unit;
      if (!read_pixels(to) || !quick_->was_flawless()) return std::nullopt;
    } else {
      read_pixels(to);
      // Bytes left over are how most damage in the middle of a tile shows.
      jpeg_finish_decompress(&jpeg_);
    }
    return DecodedSize{static_cast<int>(jpeg_.output_width), static_cast<int>(jpeg_.output_height)};
  }

 private:
  static boolean read_unit(j_decompress_ptr jpeg, JBLOCKROW* blocks) {
    std::optional<QuickScan>& quick = static_cast<Decoder*>(jpeg->client_data)->quick_;
    return quick && quick->read_unit(*jpeg, blocks) ? TRUE : FALSE;
  }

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

  /// False if read_unit() stopped it.
  bool read_pixels(RgbView to) {
    std::array<JSAMPROW, 16> rows{};
    while (jpeg_.output_scanline < jpeg_.output_height) {
      const auto count =
          std::min<JDIMENSION>(rows.size(), jpeg_.output_height - jpeg_.output_scanline);
      for (JDIMENSION i = 0; i < count; ++i) {
        rows[i] = to.row(static_cast<int>(jpeg_.output_scanline + i));
      }
      if (jpeg_read_scanlines(&jpeg_, rows.data(), count) == 0) return false;
    }
    return true;
  }

  jpeg_decompress_struct jpeg_{};
  jpeg::Errors<Decoder> errors_;
  std::optional<QuickScan> quick_;
};

}  // namespace

DecodedSize decode_jpeg(const CodedTile& tile, RgbView to) {
  if (const auto size = Decoder().decode(tile, to, /*quickly=*/true)) return *size;
  return Decoder().decode(tile, to, /*quickly=*/false).value_or(DecodedSize{});
}

}  // namespace smalti::slide
