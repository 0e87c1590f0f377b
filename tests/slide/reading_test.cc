// Every format gives the pixels that went into it, or a message.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "core/execution.h"
#include "generated_tissue.h"
#include "io/slide/window_reader.h"
#include "slide_writer.h"
#include "smalti/photo_file.h"
#include "support/expect.h"
#include "support/files.h"

namespace smalti::slide {
namespace {

namespace fs = std::filesystem;

/// 352 x 288 pixels, so that tiles of 128 hang over both edges.
const Picture& tissue() {
  static const Picture picture = generate_tissue({.width = 176, .height = 144}).picture;
  return picture;
}

Picture read_layer(const Layer& layer) {
  Picture pixels(layer.grid().width, layer.grid().height, 3);
  WindowReader(layer).read({0, 0, pixels.width(), pixels.height()}, pixels.view());
  return pixels;
}

Picture read_slide(const fs::path& path, double downsample = 1) {
  const Slide slide = open_slide(path);
  const Layer layer = Layer::coarsest(slide, downsample, true);
  EXPECT_EQ(layer.downsample(), downsample);
  return read_layer(layer);
}

/// The mean difference of a sample.
double difference(PictureView a, PictureView b) {
  if (a.width != b.width || a.height != b.height) return 255;
  double sum = 0;
  for (int y = 0; y < a.height; ++y) {
    for (int i = 0; i < 3 * a.width; ++i) sum += std::abs(a.row(y)[i] - b.row(y)[i]);
  }
  return sum / 3 / static_cast<double>(a.pixels());
}

Picture with_white_tile(const Rectangle& tile) {
  Picture picture = repeated(tissue(), {0, 0, tissue().width(), tissue().height()});
  paint(picture, {255, 255, 255}, 0, [&](int x, int y) {
    return intersection({x, y, 1, 1}, tile).width > 0;
  });
  return picture;
}

Tamper at_tile(int level, int column, int row, const std::function<void(std::string&)>& change) {
  return [=](int its_level, int its_column, int its_row, std::string& bytes) {
    if (its_level == level && its_column == column && its_row == row) change(bytes);
  };
}

void leave_out(std::string& bytes) { bytes.clear(); }
void cut_in_half(std::string& bytes) { bytes.resize(bytes.size() / 2); }

/// Lossy codings are within this of the original; the wrong colour space is 30 or more away.
double tolerance(Coding coding) { return coding >= Coding::kJpeg2000Rgb ? 0 : 6; }

class SlideFile : public FolderTest {
 protected:
  fs::path tiff(TiffRecipe recipe, PictureView picture = tissue()) const {
    recipe.tile = 128;
    write_tiff_slide(path("slide.tif"), picture, recipe);
    return path("slide.tif");
  }
  fs::path dicom(const std::string& name, const DicomRecipe& recipe,
                 PictureView picture = tissue()) const {
    write_dicom_level(path(name), picture, recipe);
    return path(name);
  }
  static auto opening(const fs::path& slide) {
    return [slide] { read_slide(slide); };
  }
};

class EachCoding : public SlideFile, public testing::WithParamInterface<Coding> {};

INSTANTIATE_TEST_SUITE_P(Slide, EachCoding,
                         testing::Values(Coding::kJpegYcbcr, Coding::kJpegRgb,
                                         Coding::kJpeg2000Ycbcr, Coding::kJpeg2000Rgb,
                                         Coding::kDeflate, Coding::kNone));

TEST_P(EachCoding, GivesTheRightColoursAtEveryScale) {
  const fs::path slide = tiff({.coding = GetParam()});
  EXPECT_LE(difference(read_slide(slide), tissue()), tolerance(GetParam()));
  EXPECT_LE(difference(read_slide(slide, 4), shrunk(tissue(), 4)), 2 * tolerance(GetParam()));
  if (GetParam() < Coding::kDeflate) {
    EXPECT_LE(difference(read_slide(slide, 2), shrunk(tissue(), 2)), 8);
  }
}

TEST_P(EachCoding, ReadsATileOfNoLengthAsWhite) {
  const fs::path slide = tiff({.coding = GetParam(), .tamper = at_tile(0, 1, 1, leave_out)});
  EXPECT_LE(difference(read_slide(slide), with_white_tile({128, 128, 128, 128})),
            tolerance(GetParam()));
}

TEST_P(EachCoding, GivesThePositionOfACorruptTile) {
  // Uncompressed bytes have no way to show damage.
  if (GetParam() == Coding::kNone) GTEST_SKIP();
  const auto scramble = [](std::string& bytes) { std::fill_n(bytes.begin(), 40, 'x'); };
  for (const auto change : {cut_in_half, +scramble}) {
    EXPECT_THAT(opening(tiff({.coding = GetParam(), .tamper = at_tile(0, 2, 1, change)})),
                Refuses("slide.tif", "x = 256, y = 128", "column 2, row 1", "corrupt"));
  }
}

TEST_P(EachCoding, ReadsDicomWithFramesInOrderOrPlaced) {
  if (GetParam() == Coding::kDeflate) GTEST_SKIP();
  for (const int fragments : {1, 3}) {
    const fs::path full = dicom("full.dcm", {.coding = GetParam(), .fragments = fragments});
    EXPECT_LE(difference(read_slide(full), tissue()), tolerance(GetParam()));
  }
  const fs::path sparse = dicom(
      "sparse.dcm", {.coding = GetParam(), .sparse = true, .tamper = at_tile(0, 1, 0, leave_out)});
  EXPECT_LE(difference(read_slide(sparse), with_white_tile({128, 0, 128, 128})),
            tolerance(GetParam()));
}

TEST_F(SlideFile, FindsDamageInTheMiddleOfAJpegTile) {
  for (const char filler : {'\0', '\xff'}) {
    const auto blot = [&](std::string& bytes) {
      bytes.replace(bytes.size() / 2, 500, 500, filler);
    };
    EXPECT_THAT(opening(tiff({.tamper = at_tile(0, 0, 1, blot)})), Refuses("x = 0, y = 128"));
  }
}

TEST_F(SlideFile, FindsAJpeg2000TileThatEndsInZeros) {
  const auto with = [&](const std::function<void(std::string&)>& change) {
    return tiff({.coding = Coding::kJpeg2000Rgb, .tamper = at_tile(0, 0, 1, change)});
  };
  const auto wipe = [](std::string& bytes) { std::fill(bytes.begin() + 300, bytes.end(), 0); };
  EXPECT_THAT(opening(with(wipe)), Refuses("x = 0, y = 128", "lost its end"));
  const auto pad = [](std::string& bytes) { bytes += "pad" + std::string(100, '\0'); };
  EXPECT_EQ(difference(read_slide(with(pad)), tissue()), 0);
}

TEST_F(SlideFile, RefusesATileOfAnotherSize) {
  for (const Coding coding : {Coding::kJpegYcbcr, Coding::kJpeg2000Rgb}) {
    for (const int side : {64, 256}) {
      const auto replace = [&](std::string& bytes) {
        bytes = encode_tile(repeated(tissue(), {0, 0, side, side}), coding);
      };
      EXPECT_THAT(opening(tiff({.coding = coding, .tamper = at_tile(0, 1, 0, replace)})),
                  Refuses("x = 128, y = 0", "than a tile"));
    }
  }
}

TEST_F(SlideFile, BelievesAJfifMarkerOverTheTiffsTag) {
  // As Bio-Formats writes: the tag says RGB.
  const Tamper as_ycbcr = [](int, int column, int row, std::string& bytes) {
    bytes =
        encode_tile(repeated(tissue(), {column * 128, row * 128, 128, 128}), Coding::kJpegYcbcr);
  };
  const fs::path slide = tiff({.downsamples = {1}, .coding = Coding::kJpegRgb, .tamper = as_ycbcr});
  EXPECT_LE(difference(read_slide(slide), tissue()), 6);
}

TEST_F(SlideFile, TellsByThePixelsWhatCompression33004Holds) {
  Picture ycbcr(tissue().width(), tissue().height(), 3);
  for (std::size_t i = 0; i < ycbcr.samples().size(); ++i) {
    ycbcr.samples()[i] = ycbcr_sample(&tissue().samples()[i / 3 * 3], static_cast<int>(i % 3));
  }
  // The compression's entry in a BigTIFF directory, up to the low byte of 33005.
  const std::string entry("\x03\x01\x03\0\x01\0\0\0\0\0\0\0\xed", 13);
  for (const PictureView stored : {tissue().view(), std::as_const(ycbcr).view()}) {
    std::string bytes =
        read_bytes(tiff({.downsamples = {1}, .coding = Coding::kJpeg2000Rgb}, stored));
    ASSERT_NE(bytes.rfind(entry), std::string::npos);
    --bytes[bytes.rfind(entry) + entry.size() - 1];
    EXPECT_LT(difference(read_slide(file("33004.tif", bytes)), tissue()), 1);
  }
}

TEST_F(SlideFile, ReadsSeparatePlanes) {
  for (const Coding coding : {Coding::kJpegRgb, Coding::kDeflate}) {
    EXPECT_LE(difference(read_slide(tiff({.coding = coding, .planar = true})), tissue()),
              tolerance(coding));
  }
}

TEST_F(SlideFile, ReadsWhatIsTransparentAsWhite) {
  Picture rgba(tissue().width(), tissue().height(), 4);
  for (int y = 0; y < rgba.height(); ++y) {
    for (int x = 0; x < rgba.width(); ++x) {
      std::copy_n(&tissue()(x, y), 3, &rgba(x, y));
      rgba(x, y, 3) = x < 100 ? 0 : 255;
    }
  }
  write_photo(path("plain.png"), std::as_const(rgba).view());
  for (const fs::path& slide : {tiff({.coding = Coding::kDeflate}, rgba), path("plain.png")}) {
    EXPECT_EQ(difference(read_slide(slide), with_white_tile({0, 0, 100, 288})), 0) << slide;
  }
}

TEST_F(SlideFile, DoesNotUseALevelWithAGapThatFullResolutionHasNot) {
  const Slide slide =
      open_slide(tiff({.downsamples = {1, 2}, .tamper = at_tile(1, 0, 0, leave_out)}));
  EXPECT_LE(difference(read_layer(Layer::coarsest(slide, 2, true)), shrunk(tissue(), 2)), 6);
}

TEST_F(SlideFile, PrefersAStoredLevelToShrinkingAHigherOne) {
  const Slide slide = open_slide(tiff({.width = 1001, .height = 703, .downsamples = {1, 2, 16}}));
  EXPECT_EQ(Layer::coarsest(slide, 2.2, true).level().downsample, 2);
  EXPECT_EQ(Layer::coarsest(slide, 9, true).downsample(), 8);
  EXPECT_EQ(Layer::coarsest(slide, 17, true).level().downsample, 16);
  EXPECT_EQ(Layer::coarsest(slide, 0.5, true).downsample(), 1);
}

std::string ome(const std::string& attributes) {
  return "<?xml version='1.0'?><OME><Image><Pixels SizeX='352' SizeY='288' " + attributes +
         "/></Image></OME>";
}

TEST_F(SlideFile, TakesThePixelSizeFromEachDialect) {
  const auto size_in = [&](const TiffRecipe& recipe) {
    return open_slide(tiff(recipe)).pixel_size;
  };
  EXPECT_EQ(size_in({.description = aperio(0.2525), .pixels_per_centimetre = 28}),
            PixelSize{0.2525});
  EXPECT_EQ(size_in({.description = "Aperio\n|MPP = 0,25|Left = 3"}), PixelSize{0.25});
  EXPECT_EQ(size_in({.pixels_per_centimetre = 20000}), PixelSize{0.5});
  EXPECT_EQ(size_in({.description = "ImageJ=1.54f\nunit=micron\n", .pixels_per_centimetre = 4}),
            PixelSize{0.25});
  EXPECT_EQ(size_in({.description =
                         ome("PhysicalSizeX='0.5' PhysicalSizeY='250' PhysicalSizeYUnit='nm'")}),
            (PixelSize{0.5, 0.25}));
  EXPECT_EQ(size_in({.description = ome("PhysicalSizeX='0.5' PhysicalSizeXUnit='&#181;m'")}),
            PixelSize{0.5});
  EXPECT_EQ(size_in({.description = ome("PhysicalSizeX='1.0'"), .pixels_per_centimetre = 10000}),
            std::nullopt);
  EXPECT_EQ(size_in({.description = ome("PhysicalSizeX='0.5' PhysicalSizeXUnit='pixel'")}),
            std::nullopt);
  EXPECT_EQ(size_in({}), std::nullopt);
}

TEST_F(SlideFile, FindsTheLevelsInsideAnOmeTiff) {
  const fs::path file =
      tiff({.coding = Coding::kDeflate, .nested = true, .description = ome("SizeC='3'")});
  EXPECT_EQ(open_slide(file).format, "OME-TIFF");
  EXPECT_EQ(difference(read_slide(file, 16), shrunk(tissue(), 16)), 0);
}

TEST_F(SlideFile, RefusesGreyChannels) {
  Picture grey(352, 288);
  std::ranges::fill(grey.samples(), 200);
  EXPECT_THAT(opening(tiff({.coding = Coding::kDeflate, .description = ome("SizeC='4'")}, grey)),
              Refuses("4 channels", "fluorescence"));
  EXPECT_THAT(opening(tiff({.coding = Coding::kDeflate}, grey)), Refuses("fluorescence"));
  EXPECT_THAT(opening(dicom("grey.dcm", {}, grey)), Refuses("fluorescence"));
}

TEST_F(SlideFile, RefusesWhatIsNoSlide) {
  EXPECT_THAT(opening(path("none.svs")), Refuses("none.svs", "No such file"));
  EXPECT_THAT(opening(file("empty.svs", "")), Refuses("empty.svs", "is empty"));
  EXPECT_THAT(opening(file("text.svs", std::string(300, 'a'))), Refuses("text.svs", "not a slide"));
  EXPECT_THAT(opening(folder()), Refuses("holds no DICOM slide"));
  EXPECT_THAT(opening(tiff({.width = kMostSlideSide + 1,
                            .height = 16,
                            .downsamples = {1},
                            .tamper = [](int, int, int, std::string& bytes) { bytes.resize(1); }})),
              Refuses("1000001 x 16"));
}

TEST_F(SlideFile, RefusesAFileThatIsCutAnywhere) {
  for (const fs::path& whole : {tiff({}), dicom("slide.dcm", {.sparse = true})}) {
    const std::string bytes = read_bytes(whole);
    for (std::size_t size = 0; size < bytes.size() - 1000; size += size < 1000 ? 3 : 4999) {
      fs::remove(path("cut"));  // Some file systems flush a file that is written over.
      EXPECT_THAT(opening(file("cut", bytes.substr(0, size))), Refuses("cut")) << whole << size;
    }
  }
}

TEST_F(SlideFile, ReadsOrRefusesAFileWithAnyByteOfItsHeaderChanged) {
  const Picture small = repeated(tissue(), {0, 0, 160, 32});
  for (const fs::path& whole :
       {tiff({.downsamples = {1}}, small), dicom("slide.dcm", {.sparse = true}, small)}) {
    const std::string bytes = read_bytes(whole);
    std::mt19937 random(1);
    int refused = 0;
    for (std::size_t i = 0; i < 700; ++i) {
      std::string changed = bytes;
      changed[whole.extension() == ".dcm" ? 132 + i : bytes.size() - 1 - i] ^=
          static_cast<char>(1 << random() % 8);
      fs::remove(path("changed"));
      try {
        const Slide slide = open_slide(file("changed", changed));
        Picture corner(64, 64, 3);
        WindowReader(Layer::coarsest(slide, 1, true)).read({100, 0, 64, 64}, corner.view());
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 50) << whole;
  }
}

TEST_F(SlideFile, PutsAFolderOfDicomLevelsTogether) {
  dicom("a", {.coding = Coding::kNone, .mpp = 1}, shrunk(tissue(), 4));
  dicom("b", {.coding = Coding::kNone, .mpp = 0.25, .first_frame = 4});
  dicom("c", {.coding = Coding::kNone, .mpp = 0.25, .frames = 4});
  dicom("label", {.kind = "LABEL"}, repeated(tissue(), {0, 0, 500, 500}));
  file("notes.txt", "not DICOM");
  EXPECT_EQ(open_slide(folder()).pixel_size, PixelSize{0.25});
  EXPECT_EQ(difference(read_slide(folder()), tissue()), 0);
  EXPECT_EQ(difference(read_slide(folder(), 4), shrunk(tissue(), 4)), 0);

  EXPECT_THAT(opening(path("c")), Refuses("5 of a level's 9 frames are missing"));
  EXPECT_THAT(opening(path("label")), Refuses("not a level"));
  dicom("other", {.series = "1.2.9"});
  EXPECT_THAT(opening(folder()), Refuses("several DICOM slides"));
}

TEST_F(SlideFile, GivesThePositionOfACorruptDicomFrame) {
  EXPECT_THAT(opening(dicom("slide.dcm", {.tamper = at_tile(0, 1, 2, cut_in_half)})),
              Refuses("x = 128, y = 256"));
}

TEST_F(SlideFile, DecodesEachTileOnceForOverlappingWindows) {
  const Slide slide = open_slide(
      tiff({.width = 1000, .height = 700, .downsamples = {1}, .coding = Coding::kDeflate}));
  Picture expected = repeated(tissue(), {352 - 40, 288 - 40, 1200, 900});
  paint(expected, {255, 255, 255}, 0,
        [](int x, int y) { return x < 40 || y < 40 || x >= 1040 || y >= 740; });
  std::vector<Rectangle> windows;
  for (int y = 0; y < 700; y += 150) {
    for (int x = 0; x < 1000; x += 150) windows.push_back(grown({x, y, 150, 150}, 40));
  }
  for (const std::size_t memory : {std::size_t{1} << 28, std::size_t{0}}) {
    WindowReader reader(Layer::coarsest(slide, 1, true), memory);
    for (const Rectangle& window : windows) reader.expect(window);
    parallel_for(windows.size(), [&](std::size_t i) {
      Picture pixels(230, 230, 3);
      reader.read(windows[i], pixels.view());
      EXPECT_EQ(difference(pixels, expected.view().crop(relative_to({-40, -40}, windows[i]))), 0);
    });
    EXPECT_EQ(reader.tiles_decoded() == 8 * 6, memory > 0) << reader.tiles_decoded();
  }
}

TEST(RealSlides, TheSvsAndItsDicomCopyHaveTheSameColours) {
  const fs::path folder = real_data("nuclei/slides");
  if (!fs::exists(folder)) GTEST_SKIP();
  EXPECT_LT(difference(read_slide(folder / "CMU-1-Small-Region.svs", 4),
                       read_slide(folder / "CMU-1-Small-Region-level0.dcm", 4)),
            3);
}

}  // namespace
}  // namespace smalti::slide
