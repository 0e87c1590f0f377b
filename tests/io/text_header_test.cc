// NRRD and MetaImage, whose headers people also type.
#include "io/volume_test_support.h"

namespace smalti {
namespace {

using testing::ElementsAre;

const std::vector<std::int16_t> kStored{-1000, -1, 0, 1, 258, 3000};
const std::vector<float> kVoxels(kStored.begin(), kStored.end());
const std::string kRaw = bytes_of(kStored);
const Rows kFromLps{{{0, 3, 0, -10}, {-2, 0, 0, -20}, {0, 0, 4.5, 30}}};

std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string with_crlf(const std::string& text) {
  std::string out;
  for (const char c : text) out += c == '\n' ? "\r\n" : std::string(1, c);
  return out;
}

void expect_sample(const Volume& volume) {
  EXPECT_EQ(volume.grid.size, (Extent{1, 2, 3}));
  EXPECT_EQ(volume.voxels, kVoxels);
  expect_geometry(volume.grid, kFromLps);
}

const std::string kNrrd =
    "NRRD0004\ntype: int16\ndimension: 3\nspace: LPS\nsizes: 1 2 3\n"
    "space directions: (0,2,0) (-3,0,0) (0,0,4.5)\nspace origin: (10,20,30)\n"
    "endian: little\nencoding: raw\n";
const std::string kPlainNrrd =
    "NRRD0004\ntype: short\ndimension: 2\nsizes: 3 2\nendian: little\nencoding: raw\n";

using Nrrd = VolumeFileTest;

TEST_F(Nrrd, ReadsAttachedVoxels) {
  expect_sample(read("a.nrrd", kNrrd + "\n" + kRaw));
  expect_sample(read("a.nrrd", with_crlf(kNrrd + "\n") + kRaw));
  expect_sample(read("a.nrrd", with(kNrrd, "little", "big") + "\n" + bytes_of(kStored, true)));
  expect_sample(read("a.nrrd", with(kNrrd, "raw", "text") + "\n-1000 -1\n0 1\n258 3000\n"));
  expect_sample(read("a.nrrd", with(kNrrd, "raw", "gzip") + "line skip: 1\nbyte skip: 3\n\nline\n" +
                                   deflated("abc" + kRaw)));
}

TEST_F(Nrrd, ReadsDetachedVoxels) {
  file("my data.raw", "junk" + kRaw);
  for (const char* skip : {"4", "-1"}) {
    expect_sample(read("a.nhdr", kNrrd + "byte skip: " + skip + "\ndata file: my data.raw\n"));
  }
  EXPECT_THAT(volume_files(path("a.nhdr")), ElementsAre(path("a.nhdr"), path("my data.raw")));
}

TEST_F(Nrrd, ReadsAHeaderAsEditorsSaveIt) {
  file("a.raw", kRaw);
  expect_sample(read("a.nhdr", kNrrd + "data file: a.raw"));
  expect_sample(read(
      "a.nhdr", "\xef\xbb\xbf" + with_crlf(with(kNrrd, "\n", " \n \n") + "data file: a.raw \n")));
}

TEST_F(Nrrd, ConvertsSpacesAndUnits) {
  expect_geometry(read("a.nrrd", with(kNrrd, "LPS", "RAS") + "\n" + kRaw).grid,
                  {{{0, -3, 0, 10}, {2, 0, 0, 20}, {0, 0, 4.5, 30}}});
  expect_geometry(
      read("a.nrrd", with(kNrrd, "LPS", "LAS") + "space units: \"cm\" \"cm\" \"cm\"\n\n" + kRaw)
          .grid,
      {{{0, 30, 0, -100}, {20, 0, 0, 200}, {0, 0, 45, 300}}});
  expect_geometry(read("a.nrrd", kPlainNrrd + "spacings: 1.5 2\n\n" + kRaw).grid,
                  {{{-1.5, 0, 0, 0}, {0, -2, 0, 0}, {0, 0, 1, 0}}});
}

TEST_F(Nrrd, ReadsAListOfOneAndRefusesVectors) {
  const std::string list =
      with(with(kNrrd, "dimension: 3", "dimension: 4"), "(0,2,0)", "none (0,2,0)") +
      "kinds: list domain domain domain\n\n";
  expect_sample(read("a.nrrd", with(list, "1 2 3", "1 1 2 3") + kRaw));
  EXPECT_THAT(reading("a.nrrd", with(list, "1 2 3", "3 1 2 1") + kRaw), Refuses("3 components"));
}

TEST_F(Nrrd, RefusesMistakes) {
  EXPECT_THAT(reading("a.nrrd", with(kNrrd, "30)", "1 030)") + "\n" + kRaw), Refuses("'1 030'"));
  EXPECT_THAT(reading("a.nrrd", with(kNrrd, "4.5", "4.5cm") + "\n" + kRaw), Refuses("'4.5cm'"));
  EXPECT_THAT(reading("a.nhdr", kNrrd), Refuses("a.nhdr", "data file"));
  EXPECT_THAT(reading("a.nrrd", kPlainNrrd + "spacings: 1,5 2\n\n" + kRaw),
              Refuses("1,5", "not a number"));
  EXPECT_THAT(reading("a.nrrd", with(kNrrd, "int16", "uint8") + "\n" + kRaw),
              Refuses("holds more than"));
  EXPECT_THAT(reading("a.nrrd", with(kNrrd, "int16", "int17") + "\n" + kRaw),
              Refuses("a.nrrd", "int17"));
  EXPECT_THAT(reading("a.nrrd", with(kNrrd, "raw", "text") + "\n-1000 -1 0"), Refuses("truncated"));
  EXPECT_THAT(reading("a.nrrd", with(kNrrd, "1 2 3", "999 999 999") + "\n" + kRaw),
              Refuses("cannot be in"));
  EXPECT_THAT(reading("a.nhdr", kNrrd + "data file: gone.raw\n"), Refuses("a.nhdr", "gone.raw"));
  for (const char* name : {"0", "1", "2"}) file(name, "1234");
  EXPECT_THAT(reading("a.nhdr", kNrrd + "data file: LIST\n0\n1\n2\n"), Refuses("several files"));
}

const std::string kMeta =
    "NDims = 3\nDimSize = 1 2 3\nTransformMatrix = 0 1 0 -1 0 0 0 0 1\nOffset = 10 20 30\n"
    "ElementSpacing = 2 3 4.5\nElementType = MET_SHORT\nElementDataFile = LOCAL\n";

using MetaImage = VolumeFileTest;

TEST_F(MetaImage, ReadsAttachedVoxels) {
  expect_sample(read("a.mha", kMeta + kRaw));
  expect_sample(read("a.mha", "\xef\xbb\xbf" + with_crlf(kMeta) + kRaw));
  expect_sample(read("a.mha", "ElementByteOrderMSB = True\n" + kMeta + bytes_of(kStored, true)));
  expect_sample(read("a.mha", "CompressedData = True\n" + kMeta + deflated(kRaw, kZlib)));
  expect_sample(read(
      "a.mha", with(with(kMeta, "Offset", "Position"), "ElementSpacing", "ElementSize") + kRaw));
}

TEST_F(MetaImage, ReadsDetachedVoxels) {
  file("my data.raw", "junk" + kRaw);
  for (const std::string skip : {"4", "-1"}) {
    expect_sample(
        read("a.mhd", "HeaderSize = " + skip + "\n" + with(kMeta, "LOCAL\n", "my data.raw")));
  }
  EXPECT_THAT(volume_files(path("a.mhd")), ElementsAre(path("a.mhd"), path("my data.raw")));
}

TEST_F(MetaImage, RefusesMistakes) {
  const auto changed = [&](const char* from, const char* to) {
    return reading("a.mha", with(kMeta, from, to) + kRaw);
  };
  EXPECT_THAT(changed("4.5", "4,5"), Refuses("a.mha", "ElementSpacing", "4,5"));
  EXPECT_THAT(changed("Offset =", "Offset"), Refuses("line 4"));
  EXPECT_THAT(changed("10 20 30", "10 20"), Refuses("Offset"));
  EXPECT_THAT(changed("4.5", "0"), Refuses("degenerate"));
  EXPECT_THAT(changed("MET_SHORT", "MET_UCHAR"), Refuses("holds more than"));
  EXPECT_THAT(changed("NDims", "ElementNumberOfChannels = 3\nNDims"), Refuses("3 components"));
  EXPECT_THAT(changed("DimSize", "Size"), Refuses("no DimSize"));
  EXPECT_THAT(changed("LOCAL", "gone.raw"), Refuses("gone.raw", "does not exist"));
  EXPECT_THAT(changed("LOCAL", "slice%03d 1 3 1"), Refuses("several files"));
}

TEST_F(MetaImage, RefusesCompressedVoxelsCutAnywhere) {
  const std::string packed = deflated(kRaw, kZlib);
  const std::string header = "CompressedData = True\n" + kMeta;
  for (std::size_t length = 0; length < packed.size(); ++length) {
    EXPECT_THAT(reading("a.mha", header + packed.substr(0, length)), Refuses("truncated"))
        << length;
  }
}

}  // namespace
}  // namespace smalti
