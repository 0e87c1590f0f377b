#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "methods/nuclei/detector.h"
#include "methods/nuclei/lighting.h"
#include "section.h"
#include "smalti/nuclei.h"
#include "support/expect.h"
#include "support/targets.h"

namespace smalti::nuclei {
namespace {

using testing::IsEmpty;

class BothModels : public testing::TestWithParam<Preset> {
 protected:
  static std::vector<Nucleus> detect(PictureView picture, PixelSize pixel, int tile_size = 1024) {
    return detect_nuclei(picture, pixel, {.preset = GetParam(), .tile_size = tile_size}).nuclei;
  }

  /// Expects each cell once, about where and as large as it is, and nothing else.
  static void expect_cells(const std::vector<Nucleus>& nuclei, const std::vector<Cell>& cells,
                           PixelSize pixel) {
    // The published model's ellipses are only the best of those that it drew.
    const double slack = GetParam() == Preset::kPaper ? 2.2 : 1.6;
    EXPECT_EQ(nuclei.size(), cells.size());
    for (const Cell& cell : cells) {
      const auto found = std::ranges::find_if(nuclei, [&](const Nucleus& nucleus) {
        return cell.radius_at(nucleus.x * pixel.x, nucleus.y * pixel.y) < slack / 3;
      });
      ASSERT_NE(found, nuclei.end()) << cell.x << ", " << cell.y;
      EXPECT_NEAR(std::log(found->area / cell.area()), 0, std::log(slack))
          << cell.x << ", " << cell.y;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Nuclei, BothModels, testing::Values(Preset::kDefault, Preset::kPaper),
                         [](const auto& one) { return one.index == 0 ? "default" : "paper"; });

double mean_of(const std::vector<Nucleus>& nuclei, double Nucleus::*field) {
  double sum = 0;
  for (const Nucleus& nucleus : nuclei) sum += nucleus.*field;
  return sum / static_cast<double>(nuclei.size());
}

TEST_P(BothModels, TilesAndThreadsChangeNothing) {
  const Section crowd = grid_of_cells(131, 107, 7, 3);
  for (const PixelSize pixel : {PixelSize{0.5}, {0.25}, {0.37, 0.61}}) {
    const Picture picture = crowd.scan(pixel);
    const NucleiResult whole =
        detect_nuclei(picture, pixel, {.preset = GetParam()}, {.threads = 1});
    ASSERT_GT(whole.nuclei.size(), 80);
    EXPECT_TRUE(std::ranges::is_sorted(whole.nuclei, {},
                                       [](const Nucleus& n) { return std::pair(n.y, n.x); }));
    for (const auto& [side, threads] : {std::pair{32, 2}, {90, 1}, {256, 3}}) {
      const NucleiResult tiled = detect_nuclei(
          picture, pixel, {.preset = GetParam(), .tile_size = side}, {.threads = threads});
      EXPECT_EQ(tiled.nuclei, whole.nuclei) << side;
      EXPECT_EQ(tiled.summary, whole.summary) << side;
    }
  }
}

TEST_P(BothModels, InstructionSetsChangeNothing) {
  const Picture picture = grid_of_cells(90, 70, 7, 3).scan({0.3});
  const std::vector<Nucleus> expected = detect(picture, {0.3});
  ASSERT_GT(expected.size(), 30);
  on_every_target([&] { EXPECT_EQ(detect(picture, {0.3}), expected); });
}

TEST_P(BothModels, FindsNucleiOnBordersAndCornersOnceAndWhole) {
  // Tiles of 64 pixels are 32 um wide.
  const Section section = grid_of_cells(112, 112, 16, 0);
  expect_cells(detect(section.scan({0.25}), {0.25}, 64), section.cells, {0.25});
}

TEST_P(BothModels, SizesDoNotDependOnThePixels) {
  const Section section = grid_of_cells(130, 130, 17, 2);
  const double area = mean_of(detect(section.scan({0.25}), {0.25}), &Nucleus::area);
  for (const PixelSize pixel : {PixelSize{0.5}, {0.2456}, {0.32}, {0.17}, {0.25, 0.5}}) {
    SCOPED_TRACE(pixel.x);
    const std::vector<Nucleus> nuclei = detect(section.scan(pixel), pixel);
    expect_cells(nuclei, section.cells, pixel);
    EXPECT_NEAR(mean_of(nuclei, &Nucleus::area) / area, 1,
                GetParam() == Preset::kPaper ? 0.15 : 0.05);
  }
}

TEST_P(BothModels, MeasuresShapeAndStain) {
  Section section = grid_of_cells(110, 110, 22, 0);
  for (Cell& cell : section.cells) cell = {cell.x, cell.y, 5.5, 3.3, 0.6};
  const std::vector<Nucleus> nuclei = detect(section.scan({0.25}), {0.25});
  expect_cells(nuclei, section.cells, {0.25});
  EXPECT_NEAR(mean_of(nuclei, &Nucleus::angle), 0.6, 0.35);
  EXPECT_NEAR(mean_of(nuclei, &Nucleus::eccentricity), 0.8, 0.12);
  EXPECT_NEAR(mean_of(nuclei, &Nucleus::haematoxylin), 0.7, 0.15);
}

TEST_P(BothModels, FindsBrownAndBlueNucleiOfAnImmunostain) {
  Section section = grid_of_cells(100, 100, 17, 2);
  section.background = mixture(0.06, 0, 0.02);
  for (std::size_t i = 0; i < section.cells.size(); ++i) {
    section.cells[i].stain = i % 2 == 0 ? Density{0.42, 0.32, 0.15} : mixture(0.4, 0, 0.7);
  }
  const std::vector<Nucleus> nuclei = detect(section.scan({0.25}), {0.25});
  std::vector<Cell> found = section.cells;
  std::erase_if(found, [&](const Cell& cell) {
    return std::ranges::none_of(
        nuclei, [&](const Nucleus& n) { return cell.radius_at(n.x / 4, n.y / 4) < 1; });
  });
  EXPECT_GE(found.size(), 0.9 * static_cast<double>(section.cells.size()));
  expect_cells(nuclei, found, {0.25});
}

TEST_P(BothModels, FindsNothingOnGlass) {
  for (const double density : {0.0, 0.03, 0.1}) {
    const Section glass{100, 80, {}, {density, density, density}};
    EXPECT_THAT(detect(glass.scan({0.5}), {0.5}), IsEmpty()) << density;
  }
}

TEST_P(BothModels, FindsNothingInPenInk) {
  const Density black{1.1, 1.1, 1.0};
  const Density navy{1.1, 0.93, 0.4};
  const Density blue{0.93, 0.63, 0.18};
  const Density green{0.93, 0.33, 0.5};
  const Density red{0.1, 0.93, 0.8};
  for (const Density& ink : {black, navy, blue, green, red}) {
    // A stroke 40 um wide, whose edges have bulges the size of nuclei.
    Section slide{160, 100, {}, {0.02, 0.025, 0.02}};
    for (int x = 0; x < 130; x += 13) {
      const double y = 50 + 15 * std::sin(x / 30.0);
      slide.cells.push_back({1.0 * x, y, 20, 20, 0, ink});
      slide.cells.push_back({1.0 * x, y + (x % 2 == 0 ? 23 : -23), 4.5, 3.5, 1.5, ink});
    }
    EXPECT_THAT(detect(slide.scan({0.5}), {0.5}), IsEmpty()) << ink[0] << ", " << ink[1];
  }
}

TEST_P(BothModels, FindsNothingInABlackOrTransparentSurround) {
  const Section section = grid_of_cells(128, 128, 16, 0);
  const auto is_scanned = [](double x, double y) { return x > 40 && y > 24 && x + y < 168; };
  std::vector<Cell> cells;
  std::ranges::copy_if(section.cells, std::back_inserter(cells),
                       [&](const Cell& cell) { return is_scanned(cell.x, cell.y); });
  const Picture scan = section.scan({0.5});
  Picture black(256, 256, 3);
  Picture clear(256, 256, 4);
  for (int y = 0; y < 256; ++y) {
    for (int x = 0; x < 256; ++x) {
      const bool shown = is_scanned(x / 2.0, y / 2.0);
      for (int c = 0; c < 3; ++c) {
        black(x, y, c) = shown ? scan(x, y, c) : 0;
        clear(x, y, c) = scan(x, y, c);
      }
      clear(x, y, 3) = shown ? 255 : 0;
    }
  }
  expect_cells(detect(clear, {0.5}), cells, {0.5});
  const std::vector<Nucleus> nuclei = detect(black, {0.5});
  EXPECT_GT(nuclei.size(), cells.size() / 4);
  for (const Nucleus& nucleus : nuclei) EXPECT_TRUE(is_scanned(nucleus.x / 2, nucleus.y / 2));
  std::ranges::fill(black.samples(), 0);
  EXPECT_THAT(detect(black, {0.5}), IsEmpty());
}

TEST_P(BothModels, UnderexposureChangesLittle) {
  Section section = grid_of_cells(130, 130, 13, 2);
  for (std::size_t i = 0; i < section.cells.size(); ++i) {
    section.cells[i].stain = mixture(0.35 + 0.1 * static_cast<double>(i % 5), 0.15);
  }
  section.cells.push_back({0, 0, 7, 7, 0, {0.012, 0.012, 0.012}});  // Some glass.
  const std::vector<Nucleus> clean = detect(section.scan({0.5}), {0.5});
  ASSERT_GT(clean.size(), 60);
  // Half is what 15 bits in 16 give.
  for (const double exposure : {0.8, 0.6, 0.5, 0.4}) {
    SCOPED_TRACE(exposure);
    Picture dim = section.scan({0.5});
    for (std::uint8_t& sample : dim.samples()) sample = std::lround(sample * exposure);
    // A white scale bar.
    for (int y = 250; y < 260; ++y) std::fill_n(&dim(200, y), 3 * 40, 255);
    const std::vector<Nucleus> nuclei = detect(dim, {0.5});
    EXPECT_NEAR(1.0 * nuclei.size() / clean.size(), 1, 0.04);
    EXPECT_NEAR(mean_of(nuclei, &Nucleus::area) / mean_of(clean, &Nucleus::area), 1, 0.04);
    EXPECT_NEAR(mean_of(nuclei, &Nucleus::haematoxylin), mean_of(clean, &Nucleus::haematoxylin),
                0.03);
    const NucleiResult tiled = detect_nuclei(dim, {0.5}, {.preset = GetParam(), .tile_size = 96});
    EXPECT_EQ(tiled.nuclei, nuclei);
    EXPECT_THAT(tiled.warnings, testing::ElementsAre(testing::HasSubstr("underexposed")));
  }
}

TEST(Nuclei, OnlyUnderexposedBrightfieldIsBrightened) {
  const auto gain = [](const Density& background) {
    Section section = grid_of_cells(60, 60, 14, 2);
    section.background = background;
    return Lighting(section.scan({0.5})).gain();
  };
  EXPECT_EQ(gain({0, 0, 0}), 1);
  EXPECT_EQ(gain(mixture(0.1, 0.4)), 1);
  EXPECT_NEAR(gain({0.2, 0.2, 0.2}), 1.52, 0.03);
  EXPECT_EQ(gain({1.5, 0.2, 1.5}), 1);
}

TEST_P(BothModels, TakesPicturesOfAnySize) {
  const Picture picture = grid_of_cells(40, 40, 6, 2).scan({0.25});
  for (const auto& [width, height] : {std::pair{1, 1}, {1, 130}, {130, 1}, {37, 65}, {129, 31}}) {
    for (const double mpp : {kFinestPixel, 0.25, 0.3, kCoarsestPixel}) {
      for (const Nucleus& n : detect(picture.view().crop({20, 20, width, height}), {mpp})) {
        EXPECT_TRUE(n.x >= 0 && n.x < width && n.y >= 0 && n.y < height) << n.x << ", " << n.y;
      }
    }
  }
}

TEST_P(BothModels, AHigherLeastScoreKeepsTheSurerNuclei) {
  const Picture picture = grid_of_cells(90, 90, 7, 3).scan({0.5});
  const std::vector<Nucleus> all = detect(picture, {0.5});
  const double least = mean_of(all, &Nucleus::score);
  const NucleiResult sure =
      detect_nuclei(picture, {0.5}, {.preset = GetParam(), .min_score = least});
  EXPECT_THAT(sure.nuclei.size(), testing::AllOf(testing::Gt(10), testing::Lt(all.size())));
  for (const Nucleus& nucleus : sure.nuclei) EXPECT_GE(nucleus.score, least);
}

TEST(Nuclei, ThePublishedProcessConvergesAsItCools) {
  const Picture picture = grid_of_cells(250, 250, 10, 2).scan({0.5});
  const auto run = [&](int iterations, int seed) {
    return detect_nuclei(picture, {0.5},
                         {.preset = Preset::kPaper, .iterations = iterations, .seed = seed});
  };
  EXPECT_EQ(run(1, 0).summary.last_change, 1);
  const NucleiResult result = run(16, 0);
  EXPECT_LT(result.summary.last_change, 0.03);
  EXPECT_EQ(result.summary.nuclei, std::ssize(result.nuclei));
  EXPECT_NE(run(16, 1).nuclei, result.nuclei);
}

TEST(Nuclei, RefusesBadInput) {
  const Picture picture = grid_of_cells(20, 20, 10, 0).scan({0.5});
  const double dots_per_inch_72 = 25400.0 / 72;
  for (const double mpp :
       {0.0, -0.25, dots_per_inch_72, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THAT([&] { detect_nuclei(picture, {0.25, mpp}); }, Refuses("mpp"));
  }
  EXPECT_THAT([&] { detect_nuclei({}, {0.25}); }, Refuses("the picture"));
  EXPECT_THAT([&] { detect_nuclei(picture, {0.25}, {.tile_size = 0}); }, Refuses("tile-size"));
  EXPECT_THAT([&] { detect_nuclei(picture, {0.25}, {.iterations = 0}); }, Refuses("iterations"));
  EXPECT_THAT([&] { detect_nuclei(picture, {0.25}, {}, {.device = "cuda:99"}); },
              Refuses("no device cuda:99"));
  EXPECT_THAT([] { Frame(2'000'000'000, 10, {2.0}); }, Refuses("mm long"));
}

TEST(Nuclei, RefusesFluorescence) {
  for (const Density& glow : {Density{1.5, 1.5, 0.1}, {0.3, 0.3, 0.3}, {0.8, 0.7, 0.45}}) {
    Section section = grid_of_cells(100, 100, 14, 3);
    section.background = {1.5, 1.5, 1.3};
    for (Cell& cell : section.cells) cell.stain = glow;
    EXPECT_THAT([&] { detect_nuclei(section.scan({0.5}), {0.5}); }, Refuses("fluorescence"));
  }
}

TEST(Nuclei, StopsWhenCancelled) {
  const Picture picture = grid_of_cells(60, 60, 10, 0).scan({0.5});
  std::atomic<bool> cancel = false;
  const Context context{.progress = [&](std::string_view, double done) { cancel = done > 0; },
                        .cancel = &cancel};
  EXPECT_THROW(detect_nuclei(picture, {0.5}, {.tile_size = 32}, context), Cancelled);
}

TEST(Nuclei, TheFingerprintNamesWhatCandidatesDependOn) {
  const Frame frame(900, 700, {0.25});
  const Detector plain(frame, {});
  EXPECT_EQ(Detector(frame, plain.options()).fingerprint(), plain.fingerprint());
  EXPECT_NE(Detector({900, 700, {0.251}}, {}).fingerprint(), plain.fingerprint());
  Detector brighter = plain;
  brighter.set_gain(1.5);
  EXPECT_NE(brighter.fingerprint(), plain.fingerprint());
  for (const NucleiOptions& other : {NucleiOptions{.preset = Preset::kPaper},
                                     {.min_score = 0.77},
                                     {.iterations = 9},
                                     {.seed = 1},
                                     {.tile_size = 64}}) {
    EXPECT_NE(Detector(frame, other).fingerprint(), plain.fingerprint());
  }
}

}  // namespace
}  // namespace smalti::nuclei
