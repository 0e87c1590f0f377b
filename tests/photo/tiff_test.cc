// The many kinds of TIFF, written by libtiff itself.
#include <tiffio.h>

#include <map>

#include "photo/photos.h"

namespace smalti {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;
using Byte = std::uint8_t;
using Tags = std::map<int, int>;

class Tiff : public PhotoTest {
 protected:
  /// Adds a page to the file. A tiled page must be one tile.
  template <class T>
  void add_page(Image<T> image, int colours, const Tags& tags = {}) {
    TIFF* const tiff = TIFFOpen(path("a.tif").c_str(), "a");
    ASSERT_NE(tiff, nullptr);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width());
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height());
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, image.channels());
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sizeof(T)));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 std::is_integral_v<T> ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, colours);
    if (colours == PHOTOMETRIC_YCBCR) TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    for (const auto& [tag, value] : tags) {
      const auto kind = static_cast<std::uint16_t>(value);
      ASSERT_EQ(tag == TIFFTAG_EXTRASAMPLES ? TIFFSetField(tiff, tag, 1, &kind)
                                            : TIFFSetField(tiff, tag, value),
                1);
    }
    const auto write = TIFFIsTiled(tiff) != 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    const auto bytes = static_cast<tmsize_t>(image.samples().size_bytes());
    const int planes = TIFFNumberOfStrips(tiff) > 1 ? image.channels() : 1;
    for (int plane = 0; plane < planes; ++plane) {
      write(tiff, plane, image.row(0) + plane * image.samples().size() / planes, bytes / planes);
    }
    TIFFClose(tiff);
  }

  /// The samples that are read from a file with this one row.
  template <class T>
  std::vector<T> read_row(int width, const std::vector<T>& samples, int colours,
                          const Tags& tags = {}) {
    std::filesystem::remove(path("a.tif"));
    add_page(image_of(width, static_cast<int>(samples.size()) / width, samples), colours, tags);
    return values(stored<T>(path("a.tif")));
  }

  void read() { read_samples(path("a.tif")); }
};

TEST_F(Tiff, YCbCrBecomesUprightRgb) {
  const std::vector<Byte> orange_and_grey{124, 86, 182, 70, 128, 128};
  EXPECT_THAT(read_row(2, orange_and_grey, PHOTOMETRIC_YCBCR),
              Pointwise(FloatNear(1), {200, 100, 50, 70, 70, 70}));
  EXPECT_THAT(read_row(2, orange_and_grey, PHOTOMETRIC_YCBCR, {{TIFFTAG_ORIENTATION, 8}}),
              Pointwise(FloatNear(1), {70, 70, 70, 200, 100, 50}));
  EXPECT_EQ(read_photo_shape(path("a.tif")).height, 2);
}

TEST_F(Tiff, OtherLayoutsGiveTheirColours) {
  EXPECT_THAT(read_row<Byte>(2, {0, 55}, PHOTOMETRIC_MINISWHITE), ElementsAre(255, 200));
  EXPECT_THAT(read_row<Byte>(1, {137, 36, 45}, PHOTOMETRIC_CIELAB),
              Pointwise(FloatNear(4), {200, 100, 50}));
  EXPECT_THAT(read_row<Byte>(2, {1, 2, 3, 4, 5, 6}, PHOTOMETRIC_RGB,
                             {{TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}}),
              ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST_F(Tiff, PremultipliedAlphaIsDividedOut) {
  const Tags premultiplied{{TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_ASSOCALPHA}};
  EXPECT_THAT(read_row<Byte>(1, {40, 20, 10, 51}, PHOTOMETRIC_RGB, premultiplied),
              Pointwise(FloatNear(1), {200, 100, 50, 51}));
  EXPECT_THAT(
      read_row<float>(2, {0.4F, 0.2F, 0.1F, 0.5F, 0, 0, 0, 0}, PHOTOMETRIC_RGB, premultiplied),
      Pointwise(FloatNear(1e-5F), {0.8F, 0.4F, 0.2F, 0.5F, 0.0F, 0.0F, 0.0F, 0.0F}));
}

TEST_F(Tiff, AChannelOfNoStatedMeaningDoesNotHideThePicture) {
  const Tags unspecified{{TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNSPECIFIED}};
  EXPECT_THAT(read_row<Byte>(1, {1, 2, 3, 255}, PHOTOMETRIC_RGB, unspecified),
              ElementsAre(1, 2, 3, 255));
  const auto reading = [&] { read_row<Byte>(1, {1, 2, 3, 0}, PHOTOMETRIC_RGB, unspecified); };
  EXPECT_THAT(reading, Refuses("not marked as alpha"));
}

TEST_F(Tiff, KindsThatAreNotReadAreNamed) {
  const auto reading = [&]<class T>(const std::vector<T>& pixel, int colours) {
    return [=, this] {
      std::filesystem::remove(path("a.tif"));
      add_page(image_of(1, static_cast<int>(pixel.size()), pixel), colours);
      read();
    };
  };
  EXPECT_THAT(reading(std::vector{1.0}, PHOTOMETRIC_MINISBLACK), Refuses("64-bit floats"));
  EXPECT_THAT(reading(std::vector{1.0F}, PHOTOMETRIC_MINISWHITE), Refuses("0 for white"));
  EXPECT_THAT(reading(std::vector<Byte>(3), PHOTOMETRIC_ICCLAB), Refuses("interpretation 9"));
  EXPECT_THAT(reading(std::vector<Byte>(2), PHOTOMETRIC_SEPARATED), Refuses("inks"));
  EXPECT_THAT(reading(std::vector<std::uint16_t>(3), PHOTOMETRIC_YCBCR), Refuses("YCbCr"));
}

TEST_F(Tiff, ReducedPagesAreNoFurtherPictures) {
  add_page(noise<Byte>(64, 32, 1), PHOTOMETRIC_MINISBLACK);
  add_page(noise<Byte>(9, 9, 1), PHOTOMETRIC_MINISBLACK,
           {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}});
  add_page(noise<Byte>(32, 16, 1), PHOTOMETRIC_MINISBLACK,
           {{TIFFTAG_TILEWIDTH, 32}, {TIFFTAG_TILELENGTH, 16}});
  EXPECT_EQ(values(stored<Byte>(path("a.tif"))), values(noise<Byte>(64, 32, 1)));
  add_page(noise<Byte>(64, 32, 1), PHOTOMETRIC_MINISBLACK);
  EXPECT_THAT([&] { read(); }, Refuses("a.tif", "2 pages"));
}

TEST_F(Tiff, AThumbnailIsNotTakenForThePicture) {
  add_page(noise<Byte>(8, 4, 1), PHOTOMETRIC_MINISBLACK,
           {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}});
  add_page(noise<Byte>(64, 32, 1), PHOTOMETRIC_MINISBLACK);
  EXPECT_THAT([&] { read(); }, Refuses("2 pages"));
}

}  // namespace
}  // namespace smalti
