#include <bit>
#include <string>

#include "io/photo/photo_folder.h"
#include "photo/photos.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using vips::VImage;
using Byte = std::uint8_t;

class PhotoFiles : public PhotoTest {
 protected:
  /// Writes a part of an image, so that rows are not dense.
  template <class T>
  void expect_round_trip(const std::string& name, int width, int height, int channels) {
    SCOPED_TRACE(testing::Message() << name << ' ' << width << 'x' << height << 'x' << channels);
    const Image<T> whole = noise<T>(width + 2, height + 1, channels);
    const ImageView<const T> part = whole.view().crop({1, 1, width, height});
    write_photo(path(name), part);
    EXPECT_EQ(largest_difference(part, stored<T>(path(name))), 0);
    const PhotoShape shape = read_photo_shape(path(name));
    EXPECT_THAT((std::array{shape.width, shape.height, shape.channels}),
                ElementsAre(width, height, channels));
    EXPECT_EQ(static_cast<std::size_t>(shape.type), Samples(Image<T>()).index());
  }
};

TEST_F(PhotoFiles, GiveBackWhatWasWritten) {
  for (const auto& [width, height] : {std::pair{1, 1}, {1, 70}, {67, 35}}) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const char* name : {"a.png", "a.TIF"}) {
        expect_round_trip<Byte>(name, width, height, channels);
        expect_round_trip<std::uint16_t>(name, width, height, channels);
      }
      expect_round_trip<float>("a.tiff", width, height, channels);
      if (channels % 2 == 1) expect_round_trip<float>("a.pfm", width, height, channels);
    }
    expect_round_trip<Byte>("a.webp", width, height, 3);
  }
}

TEST_F(PhotoFiles, JoinTheStripsOfALargeTiff) {
  expect_round_trip<Byte>("a.tif", 700, 601, 3);
  expect_round_trip<float>("a.tif", 70'000, 3, 1);  // A row is longer than a strip.
}

TEST_F(PhotoFiles, JoinTheStripesOfALargePng) {
  expect_round_trip<Byte>("a.png", 700, 600, 3);
  expect_round_trip<std::uint16_t>("a.png", 300'000, 3, 1);
  // Noise is stored as it is, and this is compressed.
  Picture smooth(1500, 1100);
  for (int y = 0; y < smooth.height(); ++y) {
    for (int x = 0; x < smooth.width(); ++x) smooth(x, y) = x * y / 9000;
  }
  write_photo(path("b.png"), smooth);
  EXPECT_EQ(largest_difference<Byte>(smooth, read_picture(path("b.png"))), 0);
  EXPECT_LT(fs::file_size(path("b.png")), smooth.samples().size() / 10);
}

TEST_F(PhotoFiles, KeepAJpegCloseEvenInFineColours) {
  const Picture picture = noise<Byte>(40, 30, 3);
  write_photo(path("a.jpg"), picture);
  EXPECT_LT(largest_difference<Byte>(picture, read_picture(path("a.jpg"))), 32);
}

TEST_F(PhotoFiles, AreTurnedAsLibvipsTurnsThem) {
  const Picture picture = noise<Byte>(45, 70, 3);
  for (const char* name : {"a.jpg", "a.webp", "a.tif"}) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
      SCOPED_TRACE(name + " "s + std::to_string(orientation));
      VImage tagged = photo::wrap(picture.view());
      tagged.set(VIPS_META_ORIENTATION, orientation);
      tagged.write_to_file(path(name).c_str());
      const VImage turned = VImage::new_from_file(path(name).c_str()).autorot().copy_memory();
      ASSERT_EQ(turned.width(), orientation >= 5 ? 70 : 45);
      const PictureView expected{static_cast<const Byte*>(turned.data()), turned.width(),
                                 turned.height(), 3};
      EXPECT_EQ(largest_difference(expected, read_picture(path(name))), 0);
      EXPECT_EQ(read_photo_shape(path(name)).width, turned.width());
    }
  }
}

TEST_F(PhotoFiles, AreReadWhenInterlacedOrTiled) {
  const Picture picture = noise<Byte>(150, 90, 3);
  for (const std::string name : {"a.png[interlace]", "a.tif[tile,tile-width=48,tile-height=48]",
                                 "b.tif[compression=lzw,tile-height=7]", "c.tif[bigtiff]"}) {
    photo::wrap(picture.view()).write_to_file(path(name).c_str());
    EXPECT_EQ(largest_difference<Byte>(picture, read_picture(path(name.substr(0, 5)))), 0) << name;
  }
}

TEST_F(PhotoFiles, GiveOtherTypesAsFloatsOfTheSameValue) {
  const Image<float> numbers = image_of<float>(3, 1, {-100, 0, 77});
  for (const auto format : {VIPS_FORMAT_CHAR, VIPS_FORMAT_SHORT, VIPS_FORMAT_INT}) {
    photo::wrap(numbers.view()).cast(format).tiffsave(path("a.tif").c_str());
    EXPECT_THAT(values(stored<float>(path("a.tif"))), ElementsAre(-100, 0, 77));
  }
}

TEST_F(PhotoFiles, KeepNanAsASampleButNotAsAColour) {
  for (const char* name : {"a.tif", "a.pfm"}) {
    write_photo(path(name), image_of<float>(2, 1, {NAN, INFINITY}));
    EXPECT_THAT(values(stored<float>(path(name))), ElementsAre(testing::IsNan(), INFINITY));
    EXPECT_THAT([&] { read_picture(path(name)); }, Refuses(name, "NaN"));
  }
}

TEST_F(PhotoFiles, ReadPfmFromTheBottomInEitherByteOrder) {
  // The bottom row starts with a byte that looks like a blank.
  const float bottom = std::bit_cast<float>(0x3F80000A);
  for (const std::string& bytes :
       {"Pf\n1 2\n-1.0\n\x0A\0\x80\x3F\0\0\0\x40"s, "Pf\n1 2\n0.5\n\x3F\x80\0\x0A\x40\0\0\0"s,
        "Pf\r\n1\r\n2\r\n-1\r\n\x0A\0\x80\x3F\0\0\0\x40"s}) {
    EXPECT_THAT(values(stored<float>(file("a.pfm", bytes))), ElementsAre(2, bottom));
  }
  EXPECT_THAT([&] { read_samples(file("a.pfm", "Pf\n1 x\n")); }, Refuses("header"));
}

TEST_F(PhotoFiles, AreRefusedWhenCutShort) {
  for (const char* name : {"a.jpg", "a.png", "a.webp", "a.tif", "a.pfm"}) {
    if (name == "a.pfm"s) {
      write_photo(path(name), noise<float>(200, 150, 3));
    } else {
      write_photo(path(name), noise<Byte>(200, 150, 3));
    }
    const std::string whole = read_bytes(path(name));
    for (const std::size_t length : {std::size_t{14}, whole.size() / 2, whole.size() - 300}) {
      file(name, whole.substr(0, length));
      EXPECT_THAT([&] { read_samples(path(name)); }, Refuses(name, "cut short")) << length;
    }
  }
}

TEST_F(PhotoFiles, AreRefusedPastTheLimitFromTheHeaderAlone) {
  write_photo(path("a.jpg"), noise<Byte>(8, 8, 3));
  std::string jpeg = read_bytes(path("a.jpg"));
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xEA\x60\xEA\x60");
  for (const fs::path& huge : {file("a.jpg", jpeg), file("a.pfm", "Pf\n60000 60000\n-1\n")}) {
    EXPECT_THAT([&] { read_picture(huge); }, Refuses("60000 x 60000", "500 megapixels"));
  }
}

TEST_F(PhotoFiles, AreKnownByContentWhateverTheirNames) {
  const Picture picture = noise<Byte>(5, 4, 3);
  write_photo(path("a[Q=1].tif"), picture);
  fs::rename(path("a[Q=1].tif"), path("b.jpg[shrink=2]"));
  write_photo(path("b.jpg"), noise<Byte>(8, 8, 3));
  EXPECT_EQ(largest_difference<Byte>(picture, read_picture(path("b.jpg[shrink=2]"))), 0);
}

TEST_F(PhotoFiles, SayWhyTheyCannotBeRead) {
  const auto reading = [](const fs::path& name) { return [=] { read_picture(name); }; };
  EXPECT_THAT(reading(path("none.png")), Refuses("none.png", "No such file"));
  EXPECT_THAT(reading(folder()), Refuses("is a folder"));
  EXPECT_THAT(reading(file("a.png", "")), Refuses("is empty"));
  EXPECT_THAT(reading(file("a.png", "<svg width='9' height='9'/>")), Refuses("not a JPEG"));
}

TEST_F(PhotoFiles, AreNotWrittenInAFormatThatWouldLoseSomething) {
  const auto writing = [&](const char* name, const auto& image) {
    return [&, name] { write_photo(path(name), image); };
  };
  EXPECT_THAT(writing("a.gif", noise<Byte>(2, 2, 3)), Refuses("extension"));
  EXPECT_THAT(writing("a.jpg", noise<Byte>(2, 2, 4)), Refuses("transparency"));
  EXPECT_THAT(writing("a.webp", noise<std::uint16_t>(2, 2, 3)), Refuses("16-bit"));
  EXPECT_THAT(writing("a.png", noise<float>(2, 2, 1)), Refuses("floating-point"));
  EXPECT_THAT(writing("a.webp", noise<Byte>(16384, 1, 3)), Refuses("16383"));
  EXPECT_THAT(names(), testing::IsEmpty());
}

TEST_F(PhotoFiles, ReportAFullDisk) {
  for (const char* name : {"a.jpg", "a.png", "a.webp", "a.tif"}) {
    fs::create_symlink("/dev/full", path(name));
    EXPECT_THAT([&] { write_photo(path(name), noise<Byte>(9, 9, 3)); },
                testing::ThrowsMessage<Error>(HasSubstr("No space left")));
  }
}

TEST_F(PhotoFiles, AreFoundInAFolderByStem) {
  for (const char* name : {"a.JPG", "a.png", "É.tif", "b.jpg", "b.tif", "._a.png", "notes.txt"}) {
    file(name, "");
  }
  file("bare", "\xFF\xD8\xFF");
  fs::create_directory(path("sub.png"));
  const PhotoFolder photos(folder());
  EXPECT_THAT(photos.photos(), ElementsAre(path("a.JPG"), path("a.png"), path("b.jpg"),
                                           path("b.tif"), path("bare"), path("É.tif")));
  EXPECT_THAT(photos.others(), ElementsAre(path("notes.txt"), path("sub.png")));
  EXPECT_EQ(photos.find("a"), path("a.png"));
  EXPECT_EQ(photos.find("e\u0301"), path("É.tif"));
  EXPECT_EQ(photos.find("notes"), std::nullopt);
  EXPECT_THAT([&] { photos.find("b"); }, Refuses("b.jpg", "b.tif"));
}

}  // namespace
}  // namespace smalti
