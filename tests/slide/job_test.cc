// The whole job, on the inputs that break other tools.
#include "job.h"

#include <algorithm>
#include <cmath>

#include "smalti/photo_file.h"
#include "support/forks.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using Nuclei = std::vector<Nucleus>;

double distance(const Nucleus& a, const Nucleus& b) { return std::hypot(a.x - b.x, a.y - b.y); }

Nuclei those(Nuclei nuclei, const std::function<bool(const Nucleus&)>& chosen) {
  std::erase_if(nuclei, std::not_fn(chosen));
  return nuclei;
}

/// The share of the true nuclei that have exactly one found centre inside them.
double recall(const Nuclei& truth, const Nuclei& found) {
  const auto once = std::ranges::count_if(truth, [&](const Nucleus& one) {
    return std::ranges::count_if(found, [&](const Nucleus& other) {
             return distance(one, other) < one.semi_minor;
           }) == 1;
  });
  return static_cast<double>(once) / static_cast<double>(truth.size());
}

/// Those that the picture's edges do not cut.
Nuclei whole_nuclei(const Tissue& tissue) {
  return those(tissue.nuclei, [&](const Nucleus& one) {
    return std::min({one.x, one.y, tissue.picture.width() - one.x,
                     tissue.picture.height() - one.y}) > one.semi_major;
  });
}

bool everywhere(int /*x*/, int /*y*/) { return true; }

class EachModel : public JobTest, public testing::WithParamInterface<Preset> {};
INSTANTIATE_TEST_SUITE_P(Slide, EachModel, testing::Values(Preset::kDefault, Preset::kPaper));

TEST_P(EachModel, WritesTheSameBytesForAnyTileSizeAndThreads) {
  // Tissue with ragged edges, islands and a stroke of ink, so that every kind of skipping happens.
  Tissue tissue = generate_tissue({.width = 384, .height = 320, .mpp = 0.25});
  paint(tissue.picture, kGlass, 2, [](int x, int y) {
    return x + y > 900 && std::hypot(x - 1400, y - 1030) > 60 && std::hypot(x - 1024, y - 200) > 25;
  });
  paint(tissue.picture, {20, 120, 70}, 8, [](int x, int y) { return std::abs(x - y + 700) < 90; });
  file("region.json",
       R"({"type": "Polygon", "coordinates": [[[90, 0], [700, 40], [10, 500], [90, 0]]]})");

  struct Case {
    double mpp;
    std::vector<int> downsamples;
    std::string region;
  };
  // Pixels that are the working ones at half scale, and pixels that need resampling.
  for (const Case& one :
       {Case{0.25, {1, 4, 16}}, Case{0.227, {1}}, Case{0.263, {1, 16}, path("region.json")}}) {
    NucleiFiles files =
        job(svs(tissue.picture, {.downsamples = one.downsamples, .description = aperio(one.mpp)}));
    files.results.region = one.region;
    const NucleiReport first = nuclei_files(files, {.preset = GetParam()}, {.threads = 1});
    const std::string expected = outputs();
    EXPECT_GT(first.statistics.nuclei, 25);
    for (const auto& [tile_size, threads] : {std::pair(96, 2), {256, 1}, {512, 2}, {800, 0}}) {
      const NucleiReport report =
          nuclei_files(files, {.preset = GetParam(), .tile_size = tile_size}, {.threads = threads});
      EXPECT_TRUE(outputs() == expected) << one.mpp << " um, tiles of " << tile_size;
      EXPECT_EQ(report.tissue_area, first.tissue_area);
      EXPECT_EQ(report.summary, first.summary);
    }
    if (!kCanFork || one.region.empty()) continue;
    EXPECT_TRUE(passes_in_child([&] {
      nuclei_files(files, {.preset = GetParam(), .tile_size = 96});
      EXPECT_TRUE(outputs() == expected);
    }));
  }
}

TEST_P(EachModel, FindsNothingInGlassInkOrASurround) {
  Picture picture(768, 512, 3);
  paint(picture, kGlass, 3, everywhere);
  int left = 40;
  for (const Rgb ink : {Rgb{20, 120, 70}, {25, 60, 170}, {25, 25, 30}, {200, 30, 40}}) {
    paint(picture, ink, 8, [&](int x, int y) {
      return y > 60 && y < 300 && std::abs(x - left - 30 * std::sin(y / 40.0) - 40) < 35;
    });
    left += 150;
  }
  paint(picture, {0, 0, 0}, 0, [](int x, int y) { return y > 450 - x / 8 || x > 700; });
  const Tamper without_a_tile = [](int level, int column, int row, std::string& bytes) {
    if (level == 0 && column == 1 && row == 1) bytes.clear();
  };
  EXPECT_THAT(found_in(svs(picture, {.tamper = without_a_tile}), {.preset = GetParam()}),
              IsEmpty());
  EXPECT_THAT(found_in(svs(picture, {.downsamples = {1}}), {.preset = GetParam()}), IsEmpty());
}

TEST_F(JobTest, JudgesExposureAlikeInAnArrayAPictureAndAPyramid) {
  // Dense tissue: its only white is in gaps that an overview averages away.
  for (const int gap : {245, 190}) {
    Picture picture = generate_tissue({.width = 256, .height = 256}).picture;
    for (std::uint8_t& sample : picture.samples()) sample = sample * 3 / 4;
    const auto white = static_cast<std::uint8_t>(gap);
    paint(picture, {white, white, white}, 0, [](int x, int y) { return x % 29 < 2 && y % 23 < 2; });
    write_photo(path("a.png"), picture);
    NucleiFiles plain = job(path("a.png"));
    plain.mpp = 0.5;
    const NucleiReport first = nuclei_files(plain);
    EXPECT_EQ(first.warnings.size(), gap < 210 ? 1 : 0);
    const std::string expected = outputs();

    const fs::path pyramid = svs(picture, {.tile = 112, .coding = Coding::kNone});
    EXPECT_EQ(nuclei_files(job(pyramid), {.tile_size = 96}).warnings, first.warnings);
    EXPECT_TRUE(outputs() == expected) << gap;
    const Nuclei of_file = written();
    const Nuclei of_array = detect_nuclei(picture, {0.5}).nuclei;
    ASSERT_EQ(of_array.size(), of_file.size());
    ASSERT_GT(of_array.size(), 20);
    for (std::size_t i = 0; i < of_array.size(); ++i) {
      EXPECT_NEAR(of_array[i].semi_major, of_file[i].semi_major, 0.006);
    }
  }
}

TEST_F(JobTest, FindsNucleiOnTileCornersOnceAndWhole) {
  const Tissue tissue = generate_tissue({});
  const Nuclei truth = whole_nuclei(tissue);
  // Every nucleus lies on a corner of tiles of 32.
  const Nuclei found = found_in(svs(tissue.picture), {.tile_size = 32});
  EXPECT_GT(recall(truth, found), 0.9);
  for (const Nucleus& one : truth) {
    for (const Nucleus& other : found) {
      if (distance(one, other) > 2) continue;
      EXPECT_GT(other.semi_major * other.semi_minor, 0.6 * one.semi_major * one.semi_minor);
    }
  }
}

TEST_F(JobTest, FindsWhatTheLibraryFindsInAPlainImage) {
  const Tissue tissue = generate_tissue({.mpp = 0.4});
  write_photo(path("plain.png"), tissue.picture.view());
  NucleiFiles files = job(path("plain.png"));
  files.mpp = 0.4;
  files.results.outputs.push_back(path("labels.png"));
  const NucleiReport report = nuclei_files(files);
  const Nuclei expected = detect_nuclei(tissue.picture, {0.4}).nuclei;
  const Nuclei found = written();
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) EXPECT_LT(distance(found[i], expected[i]), 0.01);
  EXPECT_EQ(read_photo_shape(path("labels.png")).width, 640);
  EXPECT_NEAR(report.tissue_area, 0.256 * 0.256, 1e-6);
}

TEST_F(JobTest, SkipsGlassAndSolidInkUnread) {
  Picture picture(1024, 1024, 3);
  for (const auto& [colour, grain] :
       {std::pair(kGlass, 3), {{200, 205, 190}, 3}, {{0, 0, 0}, 0}, {{20, 150, 90}, 15}}) {
    paint(picture, colour, grain, everywhere);
    const NucleiReport report = nuclei_files(job(svs(picture)));
    EXPECT_EQ(report.tiles, 0);
    EXPECT_THAT(report.warnings, Contains(HasSubstr("no tissue")));
    EXPECT_THAT(written(), IsEmpty());
  }
}

TEST_F(JobTest, LosesNoLoneNucleusAndNoFaintTissue) {
  Tissue tissue = generate_tissue({.width = 512, .height = 512});
  const Nucleus lone = *std::ranges::min_element(
      tissue.nuclei, {}, [](const Nucleus& one) { return distance(one, {.x = 800, .y = 800}); });
  paint(tissue.picture, kGlass, 2, [&](int x, int y) {
    return std::max(x, y) > 240 &&
           distance(lone, {.x = x + 0.5, .y = y + 0.5}) > lone.semi_major + 1;
  });
  for (std::uint8_t& sample : tissue.picture.samples()) sample = 240 - (240 - sample) / 2;
  const NucleiReport report =
      nuclei_files(job(svs(tissue.picture, {.coding = Coding::kDeflate})), {.tile_size = 128});
  const Nuclei expected = detect_nuclei(tissue.picture, {0.5}).nuclei;
  EXPECT_EQ(recall({lone}, written()), 1);
  EXPECT_GT(expected.size(), 20);
  EXPECT_EQ(written().size(), expected.size());
  EXPECT_LT(report.tiles, 32);
  EXPECT_LT(report.tissue_area, 0.025);
}

TEST_F(JobTest, FindsTissueInALargeBlackSurround) {
  Tissue tissue = generate_tissue({.width = 512, .height = 512});
  const auto from_middle = [](double x, double y) { return std::hypot(x - 512, y - 512); };
  paint(tissue.picture, {0, 0, 0}, 0, [&](int x, int y) { return from_middle(x, y) > 200; });
  const Nuclei found = found_in(svs(tissue.picture));
  EXPECT_GT(recall(those(tissue.nuclei,
                         [&](const Nucleus& one) { return from_middle(one.x, one.y) < 180; }),
                   found),
            0.95);
  EXPECT_THAT(those(found, [&](const Nucleus& one) { return from_middle(one.x, one.y) > 202; }),
              IsEmpty());
}

TEST_F(JobTest, AsksForAPixelSizeThatIsMissingOrImplausible) {
  const Tissue tissue = generate_tissue({.width = 128, .height = 128});
  write_tiff_slide(path("none.tif"), tissue.picture, {});
  write_tiff_slide(path("72dpi.tif"), tissue.picture, {.pixels_per_centimetre = 72 / 2.54});
  write_tiff_slide(path("zero.svs"), tissue.picture, {.description = "Aperio\n|MPP = 0"});
  write_photo(path("plain.jpg"), tissue.picture.view());
  write_photo(path("plain.tif"), tissue.picture.view());
  const auto before = names();
  for (const std::string& name : before) {
    EXPECT_THAT([&] { nuclei_files(job(path(name))); }, Refuses(name, "--mpp"));
    EXPECT_EQ(names(), before);
  }
  EXPECT_THAT([&] { nuclei_files(job(path("72dpi.tif"))); }, Refuses("72 dpi"));
  for (const std::string& name : before) {
    NucleiFiles files = job(path(name));
    files.mpp = 0.5;
    nuclei_files(files);
    EXPECT_GT(recall(whole_nuclei(tissue), written()), 0.9) << name;
  }
}

TEST_F(JobTest, GivesTheSameSizesAt20xAnd40xInEveryCoding) {
  std::vector<double> means;
  for (const double mpp : {0.5, 0.25, 0.23}) {
    const Tissue tissue = generate_tissue({.width = 160, .height = 160, .mpp = mpp});
    for (const Coding coding : {Coding::kJpegYcbcr, Coding::kJpegRgb, Coding::kJpeg2000Ycbcr}) {
      const NucleiReport report = nuclei_files(job(
          svs(tissue.picture, {.downsamples = {1}, .coding = coding, .description = aperio(mpp)})));
      EXPECT_GT(recall(whole_nuclei(tissue), written()), 0.9);
      means.push_back(report.statistics.sizes.value_or(SizeDistribution()).mean);
    }
  }
  EXPECT_THAT(means, testing::Each(testing::DoubleNear(means.front(), 0.12 * means.front())));
}

TEST_F(JobTest, FindsTheSameWhateverLevelsAJpegSlideHas) {
  const Tissue tissue = generate_tissue({.width = 128, .height = 128, .mpp = 0.25});
  const auto with = [&](const std::vector<int>& levels) {
    return found_in(svs(tissue.picture, {.downsamples = levels, .description = aperio(0.25)}));
  };
  const Nuclei expected = with({1});
  EXPECT_GT(expected.size(), 20);
  EXPECT_EQ(with({1, 2, 4, 8}), expected);
}

TEST_F(JobTest, ProcessesDabWithAHaematoxylinCounterstain) {
  const Tissue tissue = generate_tissue({.dab = 0.3});
  EXPECT_GT(recall(whole_nuclei(tissue), found_in(svs(tissue.picture))), 0.65);
}

TEST_F(JobTest, RefusesFluorescence) {
  const Tissue tissue = generate_tissue({});
  for (const Rgb dye : {Rgb{0, 0, 255}, {30, 220, 60}, {255, 255, 255}}) {
    Picture picture(512, 512, 3);
    paint(picture, {8, 8, 8}, 4, everywhere);
    paint(picture, dye, 10, [&](int x, int y) { return tissue.picture(x, y, 0) < 110; });
    for (const std::vector<int>& levels : {std::vector{1}, {1, 4}}) {
      EXPECT_THAT([&] { nuclei_files(job(svs(picture, {.downsamples = levels}))); },
                  Refuses("slide.svs", "fluorescence"));
    }
  }
}

TEST_F(JobTest, LeavesNothingAfterACorruptTile) {
  const Tamper corrupt = [](int level, int column, int row, std::string& bytes) {
    if (level == 0 && column == 1 && row == 1) bytes.resize(900);
  };
  const NucleiFiles files = job(svs(generate_tissue({}).picture, {.tamper = corrupt}));
  EXPECT_THAT([&] { nuclei_files(files, {.tile_size = 64}); }, Refuses("x = 256, y = 256"));
  EXPECT_THAT(names(), testing::ElementsAre("slide.svs"));
}

TEST_F(JobTest, ReadsOnlyNearARegionAndFindsTheSameNucleiInIt) {
  NucleiFiles files = job(svs(generate_tissue({}).picture, {.width = 1024, .height = 1024}));
  const Nuclei expected = those(found_in(files.slide), [](const Nucleus& one) {
    return one.x > 100 && one.x < 300 && one.y > 50 && one.y < 250;
  });
  files.results.region = file(
      "region.json",
      R"({"type": "Polygon", "coordinates": [[[100, 50], [300, 50], [300, 250], [100, 250], [100, 50]]]})");
  EXPECT_LE(nuclei_files(files, {.tile_size = 256}).tiles, 9);
  EXPECT_GT(expected.size(), 20);
  EXPECT_EQ(written(), expected);
}

TEST_F(JobTest, CountsGeoJsonFromTheBoundsOfAVendorsSlide) {
  // A Leica scan of 512 pixels a side, which lies at (1000, 600) on the glass. Lengths are in nm.
  const std::string leica = R"(<?xml version="1.0"?>
    <scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">
    <collection sizeX="1000000" sizeY="800000"><image>
    <pixels sizeX="512" sizeY="512"><dimension sizeX="512" sizeY="512" r="0" ifd="0"/></pixels>
    <view sizeX="256000" sizeY="256000" offsetX="500000" offsetY="300000"/>
    <scanSettings><objectiveSettings><objective>20</objective></objectiveSettings>
    <illuminationSettings><illuminationSource>brightfield</illuminationSource></illuminationSettings>
    </scanSettings></image></collection></scn>)";
  const Tissue tissue = generate_tissue({});
  NucleiFiles files = job(svs(
      tissue.picture, {.downsamples = {1}, .description = leica, .pixels_per_centimetre = 20000}));
  files.results.region = file(
      "region.json",
      R"({"type": "Polygon", "coordinates": [[[0, 0], [240, 0], [240, 512], [0, 512], [0, 0]]]})");
  EXPECT_THAT(nuclei_files(files).format, HasSubstr("leica"));
  Nuclei found = written();
  for (Nucleus& one : found) one = {.x = one.x - 1000, .y = one.y - 600};
  const auto is_inside = [](const Nucleus& one) { return one.x < 240; };
  EXPECT_GT(recall(those(whole_nuclei(tissue), is_inside), found), 0.9);
  EXPECT_EQ(those(found, is_inside), found);
}

TEST_F(JobTest, NeverReplacesAFileOfTheSlide) {
  fs::create_directory(path("levels"));
  write_dicom_level(path("levels/0.csv"), generate_tissue({.width = 64, .height = 64}).picture, {});
  NucleiFiles files = job(path("levels"));
  files.results.outputs = {path("levels/0.csv")};
  EXPECT_THAT([&] { nuclei_files(files); }, Refuses("is the input"));
}

TEST_F(JobTest, ProcessesOrRefusesEachRealSlide) {
  const fs::path slides = real_data("nuclei/slides");
  if (!fs::exists(slides)) GTEST_SKIP();
  const Nuclei from_svs = found_in(slides / "CMU-1-Small-Region.svs");
  EXPECT_GT(from_svs.size(), 800);
  EXPECT_GT(recall(from_svs, found_in(slides / "CMU-1-Small-Region-level0.dcm")), 0.8);
  EXPECT_GT(found_in(slides / "OS-1-detail.ome.tif").size(), 50);
  EXPECT_THAT([&] { found_in(slides / "fluorescence-dapi.ndpi"); },
              Refuses("light on a dark field"));
  EXPECT_THAT([&] { found_in(slides / "boxes-generic-pyramid.tiff"); }, Refuses("72 dpi", "--mpp"));
  NucleiFiles files = job(slides / "tcga-cr-7395-j2k-no-mpp.svs");
  EXPECT_THAT([&] { nuclei_files(files); }, Refuses("--mpp"));
  files.mpp = 0.5;
  EXPECT_GT(nuclei_files(files).statistics.nuclei, 50);
}

}  // namespace
}  // namespace smalti
