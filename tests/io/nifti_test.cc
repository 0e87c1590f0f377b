#include <cmath>
#include <random>

#include "io/volume_test_support.h"

namespace smalti {
namespace {

using testing::ElementsAre;

// A header, written at the byte offsets that the two standards give.
struct Header {
  bool version2 = false;
  bool big_endian = false;
  bool pair = false;
  std::vector<double> dim{3, 3, 2, 1};
  std::vector<double> pixdim{1, 2, 3, 4};
  double datatype = 4;
  double extension = 0;
  std::vector<double> scale{0, 0};
  double units = 2;
  std::vector<double> codes{0, 0};  // qform, sform
  std::vector<double> quaternion{0, 0, std::sqrt(0.5), 10, 20, 30};
  std::vector<double> sform{2, 0.01, 0, -5, 0, 3, 0.5, -6, 0, 0, 4, -7};

  template <class T1, class T2>
  void put(std::string& out, int at1, int at2, const std::vector<double>& v) const {
    const auto write = [&](int at, const std::string& bytes) {
      out.replace(at, bytes.size(), bytes);
    };
    if (version2) return write(at2, bytes_of(std::vector<T2>(v.begin(), v.end()), big_endian));
    write(at1, bytes_of(std::vector<T1>(v.begin(), v.end()), big_endian));
  }

  std::string bytes() const {
    const double length = version2 ? 540 : 348;
    std::string out(static_cast<std::size_t>(length + 4 + extension), '\0');
    put<std::int32_t, std::int32_t>(out, 0, 0, {length});
    put<std::int16_t, std::int64_t>(out, 40, 16, dim);
    put<std::int16_t, std::int16_t>(out, 70, 12, {datatype});
    put<float, double>(out, 76, 104, pixdim);
    put<float, std::int64_t>(out, 108, 168, {pair ? 0 : length + 4 + extension});
    put<float, double>(out, 112, 176, scale);
    put<std::int8_t, std::int32_t>(out, 123, 500, {units});
    put<std::int16_t, std::int32_t>(out, 252, 344, codes);
    put<float, double>(out, 256, 352, quaternion);
    put<float, double>(out, 280, 400, sform);
    out.replace(version2 ? 4 : 344, 3, {'n', pair ? 'i' : '+', version2 ? '2' : '1'});
    return out;
  }

  std::string voxels() const {
    return bytes_of<std::int16_t>({-1000, -1, 0, 1, 258, 3000}, big_endian);
  }
  std::string file() const { return bytes() + voxels(); }
};

const std::vector<float> kVoxels{-1000, -1, 0, 1, 258, 3000};
const Rows kSform{{{2, 0.01, 0, -5}, {0, 3, 0.5, -6}, {0, 0, 4, -7}}};

using Nifti = VolumeFileTest;

TEST_F(Nifti, ReadsEachVersionByteOrderAndContainer) {
  for (int variant = 0; variant < 4; ++variant) {
    SCOPED_TRACE(variant);
    Header header{.version2 = variant / 2 == 1,
                  .big_endian = variant % 2 == 1,
                  .extension = 32,
                  .codes = {1, 4}};
    std::vector<Volume> volumes{read("a.nii", header.file()),
                                read("A.NII.GZ", deflated(header.file())),
                                read("unpacked.nii.gz", header.file())};
    header.pair = true;
    file("b.img", header.voxels());
    file("c.img.gz", deflated(header.voxels()));
    for (const char* name : {"b.hdr", "c.hdr"}) volumes.push_back(read(name, header.bytes()));
    EXPECT_THAT(volume_files(path("b.hdr")), ElementsAre(path("b.hdr"), path("b.img")));
    for (const Volume& volume : volumes) {
      EXPECT_EQ(volume.grid.size, (Extent{3, 2, 1}));
      EXPECT_EQ(volume.voxels, kVoxels);
      EXPECT_EQ(volume.grid.space, Space::kMni);
      expect_geometry(volume.grid, kSform);
    }
  }
}

TEST_F(Nifti, FallsBackOnTheQformAndThenTheVoxelSizes) {
  const Grid grid = read("a.nii", Header{.pixdim = {-1, 2, 3, 4}, .codes = {2, 0}}.file()).grid;
  expect_geometry(grid, {{{0, -3, 0, 10}, {2, 0, 0, 20}, {0, 0, -4, 30}}});
  EXPECT_EQ(grid.space, Space::kAligned);
  expect_geometry(read("a.nii", Header{}.file()).grid,
                  {{{2, 0, 0, 0}, {0, 3, 0, 0}, {0, 0, 4, 0}}});
}

TEST_F(Nifti, ConvertsUnitsToMillimetres) {
  expect_geometry(read("m.nii", Header{.units = 1 + 8, .codes = {0, 1}}.file()).grid,
                  {{{2000, 10, 0, -5000}, {0, 3000, 500, -6000}, {0, 0, 4000, -7000}}});
  EXPECT_DOUBLE_EQ(read("um.nii", Header{.units = 3}.file()).grid.spacing()[0], 0.002);
}

TEST_F(Nifti, AppliesTheScalingUnlessItIsUnset) {
  EXPECT_THAT(read("a.nii", Header{.scale = {0.5, 10}}.file()).voxels,
              ElementsAre(-490, 9.5, 10, 10.5, 139, 1510));
  EXPECT_EQ(read("a.nii", Header{.scale = {0, 10}}.file()).voxels, kVoxels);
  EXPECT_EQ(read("a.nii", Header{.scale = {NAN, NAN}}.file()).voxels, kVoxels);
}

TEST_F(Nifti, ReadsEveryRealType) {
  const auto check = [&]<class T>(double code, T low, T high) {
    for (const bool big : {false, true}) {
      const Header header{.big_endian = big, .dim = {3, 2, 1, 1}, .datatype = code};
      EXPECT_THAT(read("a.nii", header.bytes() + bytes_of<T>({low, high}, big)).voxels,
                  ElementsAre(static_cast<float>(low), static_cast<float>(high)))
          << code;
    }
  };
  check(2, std::uint8_t{1}, std::uint8_t{255});
  check(256, std::int8_t{-128}, std::int8_t{127});
  check(512, std::uint16_t{1}, std::uint16_t{65535});
  check(8, -70000, 550985);
  check(768, 1U, 4000000000U);
  check(1024, std::int64_t{-5}, std::int64_t{1} << 40);
  check(1280, std::uint64_t{1}, std::uint64_t{1} << 63);
  check(16, -0.5F, 1e30F);
  check(64, -0.1, 1e30);
}

TEST_F(Nifti, ReadsASliceAndASeriesOfOne) {
  const Volume slice = read("a.nii", Header{.dim = {2, 3, 2}, .pixdim = {1, 2, 3, 0}}.file());
  EXPECT_EQ(slice.grid.size, (Extent{3, 2, 1}));
  EXPECT_EQ(slice.grid.spacing(), (Point{2, 3, 1}));
  EXPECT_EQ(read("a.nii", Header{.dim = {4, 1, 2, 3, 1}}.file()).voxels, kVoxels);
}

TEST_F(Nifti, ReadsGzipOfManyMembers) {
  std::mt19937 random(1);
  std::vector<float> voxels(100 * 100 * 30);
  for (float& voxel : voxels) voxel = static_cast<float>(random() % 100000);
  const std::string whole =
      Header{.dim = {3, 100, 100, 30}, .datatype = 16}.bytes() + bytes_of(voxels);
  std::string members = deflated("");
  for (std::size_t at = 0; at < whole.size(); at += 301) members += deflated(whole.substr(at, 301));
  EXPECT_EQ(read("a.nii.gz", members + deflated("")).voxels, voxels);
  EXPECT_EQ(read("padded.nii.gz", deflated(whole) + std::string(100, '\0')).voxels, voxels);
}

TEST_F(Nifti, RefusesWhatIsNotOneScalarVolume) {
  EXPECT_THAT(reading("a.nii", Header{.dim = {4, 3, 1, 1, 2}}.file()),
              Refuses("a.nii", "several volumes"));
  EXPECT_THAT(reading("a.nii", Header{.dim = {5, 2, 1, 1, 1, 3}}.file()), Refuses("3 components"));
  EXPECT_THAT(reading("a.nii", Header{.datatype = 128}.file()), Refuses("RGB"));
  EXPECT_THAT(reading("a.nii", Header{.datatype = 32}.file()), Refuses("COMPLEX"));
  EXPECT_THAT(reading("a.nii", std::string(400, 'x')), Refuses("not a NIfTI file"));
  EXPECT_THAT(reading("a.hdr", Header{}.bytes().replace(344, 3, 3, '\0')), Refuses("Analyze"));
  EXPECT_THAT(reading("a.hdr", Header{.pair = true}.bytes()), Refuses("a.img", "does not exist"));
}

TEST_F(Nifti, CountsVoxelsThatAreNotFinite) {
  const Header header{.dim = {3, 2, 2, 2}, .datatype = 16};
  EXPECT_THAT(reading("a.nii", header.bytes() + bytes_of<float>({0, 0, 0, 0, 0, NAN, 0, INFINITY})),
              Refuses("2 voxels are NaN or infinite", "(1, 0, 1)"));
}

TEST_F(Nifti, RefusesABrokenGeometry) {
  Header header{.codes = {0, 1}, .sform = {1, 2, 0, 0, 1, 2, 0, 0, 0, 0, 1, 0}};
  EXPECT_THAT(reading("a.nii", header.file()), Refuses("degenerate"));
  header.sform[3] = NAN;
  EXPECT_THAT(reading("a.nii", header.file()), Refuses("not finite"));
  EXPECT_THAT(reading("a.nii", Header{.pixdim = {1, 0, 1, 1}, .codes = {1, 0}}.file()),
              Refuses("degenerate"));
}

TEST_F(Nifti, RefusesAbsurdSizesFromTheHeaderAlone) {
  const auto sized = [&](const std::vector<double>& dim) {
    return [path = file("a.nii.gz", deflated(Header{.version2 = true, .dim = dim}.file()))] {
      read_grid(path);
    };
  };
  EXPECT_THAT(sized({3, 1e15, 1e15, 1e15}), Refuses("32767"));
  EXPECT_THAT(sized({3, 2000, 2000, 2000}), Refuses("2147483648 voxels"));
  EXPECT_THAT(sized({3, 1000, 1000, 1000}), Refuses("cannot be in"));
  EXPECT_THAT(sized({3, 3, -2, 1}), Refuses("3 x -2 x 1"));
  EXPECT_THAT(sized({9, 3, 2, 1}), Refuses("9 axes"));
}

TEST_F(Nifti, WritesAQformOnlyWhereItIsRight) {
  const auto without_sform = [&](const Rows& rows) {
    write_volume(path("a.nii"), Volume(Grid{{30, 20, 10}, {rows}, Space::kMni}));
    std::string bytes = read_bytes(path("a.nii"));
    EXPECT_EQ(bytes[254], 4);
    return read("b.nii", bytes.replace(254, 1, 1, '\0')).grid;
  };
  const Rows mirrored{{{0, -3, 0, 10}, {1.2, 0, 3.2, 20}, {1.6, 0, -2.4, 30}}};
  const Grid grid = without_sform(mirrored);
  expect_geometry(grid, mirrored);
  EXPECT_EQ(grid.space, Space::kMni);
  without_sform(kSform);
  EXPECT_EQ(read_bytes(path("a.nii"))[252], 0);
}

TEST_F(Nifti, WritesSeveralVolumesAlongAFourthAxis) {
  const Grid grid{{2, 1, 1}, {}};
  std::vector<Volume> volumes{Volume(grid, 0.25), Volume(grid, 0.5), Volume(grid, 1)};
  write_volumes(path("a.nii"), volumes);
  const std::string bytes = read_bytes(path("a.nii"));
  EXPECT_EQ(bytes.substr(40, 10), bytes_of<std::int16_t>({4, 2, 1, 1, 3}));
  EXPECT_EQ(bytes.substr(352), bytes_of<float>({0.25, 0.25, 0.5, 0.5, 1, 1}));
  volumes[1].grid.to_world.rows[0][3] = 1;
  EXPECT_THAT([&] { write_volumes(path("b.nii"), volumes); }, Refuses("grids differ"));
  EXPECT_THAT([&] { write_volumes(path("b.nii"), {}); }, Refuses("not 0"));
}

}  // namespace
}  // namespace smalti
