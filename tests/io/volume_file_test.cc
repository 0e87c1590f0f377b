// What holds for every format.
#include <cmath>
#include <future>
#include <random>

#include "io/volume_test_support.h"

namespace smalti {
namespace {

constexpr const char* kWritten[] = {"a.nii", "a.nii.gz", "a.nrrd", "a.mha"};

Volume noise(const Extent& size) {
  Volume volume(Grid{size, {{{{0, -0.9, 0.3, 12.5}, {1.1, 0, 0, -80}, {0, 0.1, 2.5, 7}}}}});
  std::mt19937 random(1);
  for (float& voxel : volume.voxels) voxel = static_cast<float>(random() % 256);
  return volume;
}

using VolumeFiles = VolumeFileTest;

TEST_F(VolumeFiles, KeepVoxelsAndAShearedGeometry) {
  const Volume volume = noise({71, 53, 41});
  for (const char* name : kWritten) {
    for (const VoxelType type : {VoxelType::kFloat32, VoxelType::kUint8, VoxelType::kInt16,
                                 VoxelType::kUint16, VoxelType::kInt32}) {
      SCOPED_TRACE(name);
      write_volume(path(name), volume, type);
      EXPECT_EQ(read_volume(path(name)).voxels, volume.voxels);
      EXPECT_EQ(read_grid(path(name)).size, volume.grid.size);
      expect_geometry(read_grid(path(name)), volume.grid.to_world.rows);
      EXPECT_THAT(volume_files(path(name)), testing::ElementsAre(path(name)));
    }
  }
}

TEST_F(VolumeFiles, AreGzipThatZlibReads) {
  const Volume volume = noise({71, 53, 41});
  write_volume(path("a.nii"), volume);
  write_volume(path("a.nii.gz"), volume);
  const std::string plain = read_bytes(path("a.nii"));
  std::string unpacked(plain.size() + 1, '\0');
  gzFile packed = gzopen(path("a.nii.gz").c_str(), "rb");
  unpacked.resize(gzfread(unpacked.data(), 1, unpacked.size(), packed));
  EXPECT_EQ(gzclose(packed), Z_OK);
  EXPECT_TRUE(unpacked == plain);
  EXPECT_LT(std::filesystem::file_size(path("a.nii.gz")), plain.size() / 2);
}

TEST_F(VolumeFiles, RoundToIntegersAndRefuseWhatDoesNotFit) {
  Volume volume(Grid{{3, 1, 1}, {}});
  volume.voxels = {-1.6F, 0.4F, 255.6F};
  write_volume(path("a.nii"), volume, VoxelType::kInt16);
  EXPECT_THAT([&] { write_volume(path("a.nii"), volume, VoxelType::kUint8); },
              Refuses("a.nii", "255.6"));
  volume.voxels[1] = NAN;
  EXPECT_THAT([&] { write_volume(path("a.nii"), volume); }, Refuses("1 voxel is NaN"));
  EXPECT_THAT(read_volume(path("a.nii")).voxels, testing::ElementsAre(-2, 0, 256));
}

TEST_F(VolumeFiles, AreRefusedWhenCutAnywhere) {
  for (const char* name : kWritten) {
    write_volume(path(name), noise({4, 3, 2}));
    const std::string whole = read_bytes(path(name));
    for (std::size_t length = 0; length < whole.size(); ++length) {
      EXPECT_THAT(reading(name, whole.substr(0, length)), Refuses(name)) << length;
    }
  }
}

TEST_F(VolumeFiles, AreRefusedWhenCompressedBytesChange) {
  for (const char* name : {"a.nii.gz", "a.nrrd"}) {
    write_volume(path(name), noise({20, 20, 20}));
    const std::string whole = read_bytes(path(name));
    for (std::size_t back = 1; back < whole.size() / 2; back += back < 8 ? 1 : 97) {
      std::string changed = whole;
      changed[whole.size() - back] ^= 1;
      EXPECT_THAT(reading(name, changed), Refuses(name)) << back;
    }
  }
}

TEST_F(VolumeFiles, NameWhatIsWrongWithAPath) {
  EXPECT_THAT([&] { read_grid(path("none.nii")); }, Refuses("none.nii", "does not exist"));
  EXPECT_THAT([&] { read_grid(folder()); }, Refuses("no DICOM images"));
  EXPECT_THAT(reading("a.nrrd", ""), Refuses("a.nrrd", "is empty"));
  EXPECT_THAT(reading("a.png", "text"), Refuses("a.png", ".nii.gz", ".mhd"));
  for (const char* name : kWritten) EXPECT_THAT(reading(name, "1 2 3\n4 5 6\n"), Refuses(name));
}

TEST_F(VolumeFiles, ReportAFullDisk) {
  for (const char* name : kWritten) {
    std::filesystem::create_symlink("/dev/full", path(name));
    EXPECT_THAT(
        [&] {
          write_volume(path(name), noise({4, 3, 2}));
        },
        testing::ThrowsMessage<Error>(testing::HasSubstr("No space left")));
  }
}

TEST_F(VolumeFiles, WorkFromSeveralThreads) {
  const Volume volume = noise({20, 20, 20});
  const auto work = [&](const std::string& prefix) {
    for (int round = 0; round < 10; ++round) {
      for (const char* name : kWritten) {
        write_volume(path(prefix + name), volume);
        EXPECT_EQ(read_volume(path(prefix + name)).voxels, volume.voxels);
      }
      EXPECT_THAT(reading(prefix + ".nrrd", "NRRD0004\ntype: " + prefix + "\n"),
                  Refuses('"' + prefix + '"'));
    }
  };
  std::vector<std::future<void>> jobs;
  for (const char* prefix : {"one", "two", "three", "four"})
    jobs.push_back(std::async(std::launch::async, work, prefix));
  for (auto& job : jobs) job.get();
}

TEST(VolumeNames, HaveAStemIfTheExtensionIsKnown) {
  EXPECT_EQ(volume_stem("atlas/s1/T1.v2.NII.gz"), "T1.v2");
  EXPECT_EQ(volume_stem("ct.mhd"), "ct");
  for (const char* name : {"ct.raw", "ct.img", "ct.gz", "ct", ".nii", "a.nii/b"}) {
    EXPECT_EQ(volume_stem(name), std::nullopt) << name;
  }
}

TEST(VolumeNames, AreCheckedBeforeWriting) {
  EXPECT_NO_THROW(check_volume_output("a.MHA"));
  EXPECT_NO_THROW(check_volumes_output("a.nii.gz"));
  EXPECT_THAT([] { check_volume_output("a.mhd"); }, Refuses("a.mhd", ".nii, .nii.gz, .nrrd, .mha"));
  EXPECT_THAT([] { check_volumes_output("a.nrrd"); }, Refuses("several volumes", ".nii, .nii.gz"));
}

}  // namespace
}  // namespace smalti
