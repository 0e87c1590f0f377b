// One slice in each of DICOM's encodings, as dicom/make_files.py had other programs write it.
#include <random>

#include "io/volume_test_support.h"

namespace smalti {
namespace {

struct Encoding {
  const char* name;
  float slope = 100;
  float intercept = -9000;
  float tolerance = 0;
};

class Dicom : public VolumeFileTest, public testing::WithParamInterface<Encoding> {
 protected:
  /// Some file systems flush a file that is written over.
  auto reading_anew(std::string_view bytes) const {
    std::filesystem::remove(path("slice.dcm"));
    return reading("slice.dcm", bytes);
  }

  const std::string whole_ = read_bytes(std::string(SMALTI_DICOM_FILES) + GetParam().name + ".dcm");
};

TEST_P(Dicom, GivesTheValuesAndTheGeometry) {
  const Volume volume = read("no extension", whole_);
  ASSERT_EQ(volume.grid.size, (Extent{33, 34, 1}));
  expect_geometry(volume.grid, {{{0, 0, 1, -1}, {-2, 0, 0, -2}, {0, -0.5, 0, 3}}});
  for (int y = 0; y < 34; ++y) {
    for (int x = 0; x < 33; ++x) {
      const int ramp = x * x / 8 + 3 * y;
      ASSERT_NEAR(volume(x, y, 0), ramp * GetParam().slope + GetParam().intercept,
                  GetParam().tolerance);
    }
  }
}

TEST_P(Dicom, IsRefusedWhenCutAnywhere) {
  for (std::size_t size = 0; size + 1 < whole_.size(); size += 7) {
    EXPECT_THAT(reading_anew(whole_.substr(0, size)), Refuses("slice.dcm")) << size;
  }
}

TEST_P(Dicom, IsReadOrRefusedWithAnyBitChanged) {
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 400; ++i) {
    std::string changed = whole_;
    char& byte = changed[random() % std::min<std::size_t>(whole_.size(), 1200)];
    byte = static_cast<char>(byte ^ 1 << random() % 8);
    try {
      reading_anew(changed)();
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("slice.dcm"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 20);
}

using DicomSeries = VolumeFileTest;

TEST_F(DicomSeries, NeverLosesItsLastSliceToOneChangedBit) {
  std::string bytes = read_bytes(SMALTI_DICOM_FILES "implicit.dcm");
  file("first", bytes);
  bytes[bytes.find(R"(1.0\2.0\3.0)")] = '4';
  const std::size_t header = bytes.size() - 33 * 34 * 2;
  int refused = 0;
  for (std::size_t bit = 128 * 8; bit < header * 8; ++bit) {
    std::string changed = bytes;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    std::filesystem::remove(path("last.dcm"));
    file("last.dcm", changed);
    try {
      ASSERT_EQ(read_volume(folder()).grid.size[2], 2) << bit / 8;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_LT(refused, 3000);
}

constexpr Encoding kEncodings[] = {
    {"explicit"},
    {"implicit"},
    {"no_preamble"},
    {"big_endian"},
    {"deflated"},
    {"rle"},
    {"jpeg_lossless"},
    {"jpeg_ls"},
    {"jpeg_2000"},
    {"jpeg_predictor_6"},
    {"bytes", 1, 0},
    {"jpeg_8_bits", 1, 0, 2},
    {"jpeg_12_bits", 10, 0, 3},
};

INSTANTIATE_TEST_SUITE_P(, Dicom, testing::ValuesIn(kEncodings),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace smalti
