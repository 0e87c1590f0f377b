// Smalti's reading of a JPEG scan, beside libjpeg's own.
#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>
// After <cstdio>, which it needs.
#include <jpeglib.h>

#include "io/slide/codecs.h"
#include "io/slide/jpeg_blocks.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

using Bytes = std::vector<std::uint8_t>;
constexpr int kMostSide = 48;

/// Noise of any size, strength and quality, with the usual tables or its own. With `restarts`, it
/// declares an interval that is too long to need one, which leaves the scan to libjpeg.
Bytes random_jpeg(unsigned seed, int channels, bool restarts = false) {
  std::mt19937 random(seed);
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_width = 1 + random() % kMostSide;
  jpeg.image_height = 1 + random() % kMostSide;
  jpeg.input_components = channels;
  jpeg.in_color_space = channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100 - static_cast<int>(random() % 100 >> random() % 4), TRUE);
  jpeg.optimize_coding = static_cast<boolean>(random() % 2);
  jpeg.restart_interval = restarts ? 1000 : 0;
  if (channels == 3) {
    jpeg.comp_info[0].h_samp_factor = static_cast<int>(1 + random() % 2);
    jpeg.comp_info[0].v_samp_factor = static_cast<int>(1 + random() % 2);
    if (random() % 4 == 0) jpeg_set_colorspace(&jpeg, JCS_RGB);
  }
  jpeg_start_compress(&jpeg, TRUE);
  const unsigned strength = 256 >> random() % 6;
  Bytes row(std::size_t{jpeg.image_width} * channels);
  while (jpeg.next_scanline < jpeg.image_height) {
    for (std::uint8_t& sample : row) sample = random() % strength;
    JSAMPROW start = row.data();
    jpeg_write_scanlines(&jpeg, &start, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  Bytes bytes(buffer, buffer + size);
  std::free(buffer);
  return bytes;
}

/// Empty if it is refused.
Bytes decoded(const Bytes& bytes, int reduction) try {
  Picture tile(kMostSide, kMostSide, 3);
  std::ranges::fill(tile.samples(), 0);
  decode_jpeg({.bytes = bytes, .reduction = reduction}, tile.view());
  return {tile.samples().begin(), tile.samples().end()};
} catch (const InputError&) {
  return {};
}

TEST(JpegTile, HasTheLibrarysCoefficients) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Bytes bytes = random_jpeg(seed, 1);
    jpeg_decompress_struct jpeg{};
    jpeg_error_mgr errors{};
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, bytes.data(), bytes.size());
    jpeg_read_header(&jpeg, TRUE);
    const jpeg::Scan scan = jpeg::without_stuffed_bytes(
        {jpeg.src->next_input_byte, jpeg.src->bytes_in_buffer}, bytes.size());
    const jpeg::HuffmanTable dc(jpeg::HuffmanSpec::of(*jpeg.dc_huff_tbl_ptrs[0]));
    const auto ac = AcTable::shared(jpeg::HuffmanSpec::of(*jpeg.ac_huff_tbl_ptrs[0]));
    jvirt_barray_ptr all = jpeg_read_coefficients(&jpeg)[0];
    jpeg::BitReader reader(scan);
    int last = 0;
    for (JDIMENSION y = 0; y < jpeg.comp_info[0].height_in_blocks; ++y) {
      JBLOCKROW row =
          *jpeg.mem->access_virt_barray(reinterpret_cast<j_common_ptr>(&jpeg), all, y, 1, FALSE);
      for (JDIMENSION x = 0; x < jpeg.comp_info[0].width_in_blocks; ++x) {
        last += dc.read(reader).number;
        std::array<std::int16_t, 64> block{static_cast<std::int16_t>(last)};
        ac->read(reader, block.data());
        EXPECT_EQ(block, std::to_array(row[x])) << seed;
      }
    }
    EXPECT_TRUE(reader.is_finished()) << seed;
    jpeg_destroy_decompress(&jpeg);
  }
}

TEST(JpegTile, HasTheLibrarysPixelsAtEveryScale) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Bytes pixels = decoded(random_jpeg(seed, 3), 1 << seed % 4);
    ASSERT_FALSE(pixels.empty()) << seed;
    ASSERT_EQ(pixels, decoded(random_jpeg(seed, 3, true), 1 << seed % 4)) << seed;
  }
}

TEST(JpegTile, IsRefusedIfItsScanIsShortOrLong) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    Bytes shorter = random_jpeg(seed, 3);
    Bytes longer = shorter;
    shorter.erase(shorter.end() - 4, shorter.end() - 2);
    longer.insert(longer.end() - 2, 16, 0x55);
    EXPECT_TRUE(decoded(shorter, 1).empty()) << seed;
    EXPECT_TRUE(decoded(longer, 1).empty()) << seed;
  }
}

TEST(JpegTile, HasTheLibrarysPixelsWhereDamageDoesNotShow) {
  std::mt19937 random(1);
  int read = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Bytes ours = random_jpeg(seed, 3);
    Bytes theirs = random_jpeg(seed, 3, true);
    // The scans end the streams, and each has at least two bytes before its end marker.
    const std::size_t back = 3 + random() % (ours.size() > 1000 ? 300 : 2);
    const int bit = 1 << random() % 8;
    ours[ours.size() - back] ^= bit;
    theirs[theirs.size() - back] ^= bit;
    const Bytes pixels = decoded(ours, 1);
    ASSERT_EQ(pixels, decoded(theirs, 1)) << seed;
    read += pixels.empty() ? 0 : 1;
  }
  EXPECT_GT(read, 50);
  EXPECT_LT(read, 280);
}

}  // namespace
}  // namespace smalti::slide
