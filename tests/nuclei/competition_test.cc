#include "methods/nuclei/competition.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <tuple>

#include "methods/nuclei/ellipse.h"
#include "methods/nuclei/process.h"
#include "section.h"
#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

using Candidates = std::vector<Candidate>;
using std::numbers::pi;

int between(std::mt19937& random, int least, int most) {
  return least + static_cast<int>(random() % (most - least + 1));
}

/// Mostly small, and a few as long as the model allows.
Candidate random_candidate(std::mt19937& random, const Detector& detector, const Rectangle& area) {
  const Model::Traits& traits = detector.model().traits();
  const int longest = random() % 16 == 0 ? traits.longest_semi_axis : 9;
  Candidate one{.x = between(random, area.x * kSubpixels, (area.x + area.width) * kSubpixels - 1),
                .y = between(random, area.y * kSubpixels, (area.y + area.height) * kSubpixels - 1)};
  one.semi_major = between(random, longest * kSubpixels / 2, longest * kSubpixels);
  one.semi_minor = between(random, one.semi_major / 3, one.semi_major);
  one.angle = random();
  one.score = between(random, 128, 255) * 257;  // Many tie.
  one.iteration = traits.rebirth ? 0 : random() % detector.model().settings().iterations;
  return one;
}

Candidates random_candidates(const Detector& detector, int count) {
  std::mt19937 random(count);
  Candidates all(count);
  const Rectangle frame{0, 0, detector.frame().width, detector.frame().height};
  for (Candidate& one : all) one = random_candidate(random, detector, frame);
  return all;
}

/// Each candidate comes from the tile that lies `stray` pixels below its centre.
NucleiResult compete_by_tiles(const Detector& detector, const Candidates& all, int stray = 0) {
  const TileGrid& grid = detector.grid();
  std::vector<Candidates> tiles(grid.size());
  for (const Candidate& one : all) {
    const int row = std::min(one.y / kSubpixels + stray, detector.frame().height - 1) / grid.side();
    tiles[row * grid.columns() + one.x / kSubpixels / grid.side()].push_back(one);
  }
  NucleiResult result;
  Competition competition(detector, [&](std::span<const Nucleus> nuclei) {
    result.nuclei.insert(result.nuclei.end(), nuclei.begin(), nuclei.end());
  });
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    if (!tiles[i].empty()) competition.add(i, tiles[i]);
  }
  result.summary = competition.finish();
  return result;
}

std::vector<Nucleus> in_order(Candidates living, const Frame& frame) {
  std::ranges::sort(living, {}, [](const Candidate& one) { return std::tuple(one.y, one); });
  std::vector<Nucleus> nuclei;
  for (const Candidate& one : living) nuclei.push_back(to_nucleus(one, frame));
  return nuclei;
}

TEST(Competition, TheWavefrontEqualsOneBlockThatHoldsTheWholeSlide) {
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    for (const Frame& frame : {Frame(4200, 170, {0.5}), Frame(70, 9000, {0.5})}) {
      const Detector detector(frame, {.preset = preset});
      const Candidates all = random_candidates(detector, 9000);
      const Process process(detector.model());
      Block block{all};
      for (int i = 0; i < process.iterations(); ++i) {
        process.give_birth(i, block, std::array{&std::as_const(block).living});
        process.compete(i, block, std::array{&std::as_const(block).newborn});
      }
      const auto living = block.living.members();
      const std::vector<Nucleus> expected = in_order({living.begin(), living.end()}, frame);
      ASSERT_THAT(expected.size(), testing::AllOf(testing::Gt(1000), testing::Lt(7000)));
      for (const int side : {32, 160, 8192}) {
        const NucleiResult result = compete_by_tiles(
            Detector(frame, {.preset = preset, .tile_size = side}), all, kFarthestStray);
        EXPECT_EQ(result.nuclei, expected) << side;
        EXPECT_DOUBLE_EQ(result.summary.last_change, 1.0 * block.changes / living.size());
      }
    }
  }
}

TEST(Competition, RebirthConvergesToTakingTheBestThatStillFits) {
  const Detector detector({400, 300, {0.5}}, {.min_score = 0.2, .iterations = 12, .tile_size = 64});
  Candidates all = random_candidates(detector, 1200);
  std::ranges::sort(all, {}, [](const Candidate& one) { return std::tuple(-one.score, one); });
  Candidates kept;
  for (const Candidate& one : all) {
    const auto conflicts = [&](const Candidate& other) { return shared_part(one, other) > 0.35F; };
    if (std::ranges::none_of(kept, conflicts)) kept.push_back(one);
  }
  const NucleiResult result = compete_by_tiles(detector, all);
  EXPECT_EQ(result.nuclei, in_order(kept, detector.frame()));
  EXPECT_EQ(result.summary.last_change, 0);
  EXPECT_EQ(result.summary.births, 1200);
}

TEST(Competition, EllipsesDieAtThePublishedRate) {
  const Detector detector({2000, 2000, {0.5}}, {.preset = Preset::kPaper, .iterations = 2});
  // They are born in the first iteration, with U = -2.5 / 256, and too far apart to compete.
  Candidates all;
  for (int i = 0; i < 10000; ++i) {
    all.push_back({i % 100 * 20 * kSubpixels, i / 100 * 20 * kSubpixels, 999, 999, 0, 32767 + 320});
  }
  const Model::Traits& traits = detector.model().traits();
  const auto survival = [](double delta, double beta) {
    return 1 / (1 + delta * std::exp(beta * -2.5 / 256));
  };
  EXPECT_NEAR(compete_by_tiles(detector, all).summary.nuclei / 10000.0,
              survival(traits.delta.first, traits.beta.first) *
                  survival(traits.delta.last, traits.beta.last),
              0.02);
}

TEST(Competition, NucleiLeaveWhileTheSlideIsStillBeingRead) {
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    const Detector detector({256, 20000, {0.5}}, {.preset = preset, .tile_size = 256});
    double lowest = 0;
    Competition competition(detector, [&](std::span<const Nucleus> n) { lowest = n.back().y; });
    std::mt19937 random(1);
    for (std::size_t tile = 0; tile < detector.grid().size(); ++tile) {
      const Rectangle core = detector.grid().tile(tile);
      Candidates some(50);
      for (Candidate& one : some) one = random_candidate(random, detector, core);
      competition.add(tile, some);
      ASSERT_LT(core.y - lowest, 1200);
    }
  }
}

TEST(Competition, RefusesTilesOutOfOrderAndStrangeCandidates) {
  const Detector detector({256, 256, {0.5}}, {.tile_size = 64});
  Competition competition(detector, [](std::span<const Nucleus>) {});
  competition.add(1, {});
  EXPECT_THROW(competition.add(1, {}), Error);
  EXPECT_THROW(competition.add(16, {}), Error);
  EXPECT_THROW(competition.add(2, {{0, 0, 999, 999}}), Error);
  EXPECT_THROW(competition.add(4, {{0, 64 * kSubpixels, 60000, 999}}), Error);
}

TEST(Candidates, SurviveAsBytes) {
  const Candidates all = random_candidates(Detector({99, 99, {0.5}}, {}), 7);
  std::vector<std::byte> bytes = to_bytes(all);
  EXPECT_EQ(from_bytes(bytes), all);
  EXPECT_EQ(from_bytes({}), Candidates());
  bytes.pop_back();
  EXPECT_EQ(from_bytes(bytes), std::nullopt);
}

Cell cell_of(const Candidate& one) {
  return {1.0 * one.x / kSubpixels, 1.0 * one.y / kSubpixels, 1.0 * one.semi_major / kSubpixels,
          1.0 * one.semi_minor / kSubpixels, one.angle * pi / kHalfTurn};
}

TEST(Ellipses, TheSharedPartIsThatOfAFineRaster) {
  const Candidates all = random_candidates(Detector({14, 14, {0.5}}, {}), 60);
  for (std::size_t i = 1; i < all.size(); ++i) {
    Cell small = cell_of(all[i - 1]);
    Cell large = cell_of(all[i]);
    if (large.area() < small.area()) std::swap(small, large);
    int own = 0;
    int shared = 0;
    for (int row = -50; row <= 50; ++row) {
      for (int column = -50; column <= 50; ++column) {
        const double x = small.x + small.major * column / 50;
        const double y = small.y + small.major * row / 50;
        if (small.radius_at(x, y) >= 1) continue;
        ++own;
        if (large.radius_at(x, y) < 1) ++shared;
      }
    }
    EXPECT_NEAR(shared_part(all[i - 1], all[i]), 1.0 * shared / own, 0.06);
    EXPECT_EQ(shared_part(all[i - 1], all[i]), shared_part(all[i], all[i - 1]));
  }
}

TEST(Ellipses, KeepTheirOutlineInPixelsThatAreNotSquare) {
  const Frame frame(100, 100, {0.2, 0.7});
  for (const Candidate& one : random_candidates(Detector(frame, {}), 20)) {
    const Cell cell = cell_of(one);
    const Nucleus nucleus = to_nucleus(one, frame);
    EXPECT_NEAR(nucleus.area, cell.area() / 4, 1e-9);
    EXPECT_NEAR(nucleus.eccentricity, std::sqrt(1 - std::pow(cell.minor / cell.major, 2)), 1e-6);
    EXPECT_TRUE(nucleus.angle >= 0 && nucleus.angle < pi);
    for (int turn = 0; turn < 6; ++turn) {
      const double along = nucleus.semi_major * std::cos(turn);
      const double across = nucleus.semi_minor * std::sin(turn);
      const double x =
          nucleus.x + along * std::cos(nucleus.angle) - across * std::sin(nucleus.angle);
      const double y =
          nucleus.y + along * std::sin(nucleus.angle) + across * std::cos(nucleus.angle);
      EXPECT_NEAR(cell.radius_at(x * 0.2 / 0.5, y * 0.7 / 0.5), 1, 1e-9);
    }
  }
}

}  // namespace
}  // namespace smalti::nuclei
