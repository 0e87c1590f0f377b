// The parts of a job on many ranks, without MPI. tests/command/test_cluster.py has the whole.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/execution.h"
#include "generated_tissue.h"
#include "io/text_file.h"
#include "loopback.h"
#include "methods/nuclei/competition.h"
#include "slide_writer.h"
#include "support/files.h"
#include "workflows/cluster/seat.h"
#include "workflows/nuclei/dealer.h"
#include "workflows/nuclei/slide_job.h"

namespace smalti::nuclei {
namespace {

using cluster::Loopback;
using cluster::Team;
using testing::Each;
using testing::ElementsAre;
using testing::StartsWith;

/// Crowded, and a third of them on the very edge of a row, which may be that of a band.
std::vector<Candidate> crowd(const Detector& detector, std::mt19937& random) {
  const int row = RowGrid(detector).height * kSubpixels;
  std::vector<Candidate> all(2500);
  for (Candidate& one : all) {
    // Round the edge of two columns of blocks, too.
    one.x = (2048 - 40) * kSubpixels + static_cast<int>(random() % (80UL * kSubpixels));
    one.y = static_cast<int>(random() % (1UL * detector.frame().height * kSubpixels));
    if (random() % 3 == 0) one.y = std::max(one.y / row * row - static_cast<int>(random() % 2), 0);
    one.semi_major = random() % 16 == 0 ? row / 2 : 1000 + random() % 1500;
    one.semi_minor = one.semi_major * 2 / 3;
    one.angle = random();
    one.score = random() | 0x8000;
    one.iteration = detector.model().traits().rebirth ? 0 : random() % 16;
  }
  return all;
}

TEST(Bands, GiveTheWholeSlidesNucleiWhateverTheOrderOfEvents) {
  std::mt19937 random(1);
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    const Detector detector({2100, 900, {0.5}}, {.preset = preset, .tile_size = 4096});
    const RowGrid grid(detector);
    const std::vector<Candidate> all = crowd(detector, random);
    const auto onto = [](std::vector<Nucleus>& list) {
      return [&list](std::span<const Nucleus> row) {
        list.insert(list.end(), row.begin(), row.end());
      };
    };
    std::vector<Nucleus> expected;
    Competition whole(detector, onto(expected));
    whole.add(0, all);
    const NucleiSummary summary = whole.finish();
    ASSERT_GT(expected.size(), 100);

    for (const int rows : {1, 2, 5}) {
      const int count = divide_up(grid.count, rows);
      std::deque<Wavefront> bands;
      std::vector<std::vector<Nucleus>> parts(count);
      std::vector<std::function<void()>> events;
      for (int i = 0; i < count; ++i) {
        const Rows own{i * rows, std::min((i + 1) * rows, grid.count)};
        bands.emplace_back(detector, Band{own, {i > 0, i + 1 < count}}, onto(parts[i]),
                           [&, i](Side to, const Border& border) {
                             events.emplace_back([&bands, i, to, border] {
                               to == kAbove ? bands[i - 1].receive(kBelow, border)
                                            : bands[i + 1].receive(kAbove, border);
                             });
                           });
        for (const Candidate& one : all) {
          if (grid.row_of(one) / rows == i) bands[i].add(0, {&one, 1});
        }
        events.emplace_back([&bands, i, own] { bands[i].complete(own.end); });
      }
      while (!events.empty()) {
        std::swap(events[random() % events.size()], events.back());
        const std::function<void()> event = std::move(events.back());
        events.pop_back();
        event();
      }
      std::vector<Nucleus> found;
      Tally tally;
      for (int i = 0; i < count; ++i) {
        EXPECT_TRUE(bands[i].finished());
        onto(found)(parts[i]);
        tally += bands[i].tally();
      }
      EXPECT_TRUE(found == expected) << rows;
      EXPECT_TRUE(tally.summary(grid.steps / 2) == summary) << rows;
    }
  }
}

class Dealing : public testing::Test {
 protected:
  /// Dense at the top and sparse below.
  Plan plan_for(int threads) const {
    std::vector<Plan::Tile> tiles;
    for (std::size_t i = 0; i < detector_.grid().size(); ++i) {
      if (i < 1200 || i % 3 == 0) tiles.push_back({i, i < 1200 ? 1 : 0.25});
    }
    return {detector_, tiles, threads};
  }

  Detector detector_{{100'000, 100'000, {0.25}}, {}};
};

TEST_F(Dealing, EndsAllRanksTogetherThoughOneIsSlow) {
  const std::vector<double> speeds{1, 1, 0.1, 1};
  const Plan plan = plan_for(4);
  Dealer dealer(plan, {1, 1, 1, 1}, std::vector<bool>(plan.tiles().size()));
  std::vector<double> clocks(4);
  std::vector<std::size_t> dealt;
  while (dealt.size() < plan.tiles().size()) {
    const auto rank = static_cast<int>(std::ranges::min_element(clocks) - clocks.begin());
    for (const std::size_t place : dealer.deal(rank, std::ssize(plan.bands()) - 1).fresh) {
      clocks[rank] += plan.tiles()[place].work / speeds[rank];
      dealt.push_back(place);
    }
  }
  EXPECT_TRUE(std::ranges::is_sorted(dealt, std::less_equal()));
  EXPECT_LT(std::ranges::max(clocks), 1.03 * (1200 + 401 * 0.25) / 3.1);
  ASSERT_EQ(dealer.owners().size(), plan.bands().size());
  EXPECT_LT(4 * std::ranges::count(dealer.owners(), 2), std::ranges::count(dealer.owners(), 1));
}

TEST_F(Dealing, StopsSoonAfterWhatTheOutputWaitsFor) {
  const Plan plan = plan_for(2);
  Dealer dealer(plan, {1, 1}, std::vector<bool>(plan.tiles().size()));
  std::size_t dealt = 0;
  while (const std::size_t more = dealer.deal(0, 0).fresh.size()) dealt += more;
  EXPECT_GE(dealt, plan.bands().front().needs);
  EXPECT_LT(dealt, plan.tiles().size() / 2);
}

TEST(Seats, ShareOutAHostsCoresAndNumberItsRanks) {
  const std::vector<int> four{0, 1, 2, 3};
  std::vector<std::pair<int, int>> seats;
  for (const cluster::Seat& seat : cluster::seats_of(std::vector<cluster::Place>{
           {"a", four}, {"b", four}, {"a", four}, {"c", {0}}, {"c", {0}}, {"c", {1, 2, 3}}})) {
    seats.emplace_back(seat.number, seat.threads);
  }
  EXPECT_EQ(seats, (decltype(seats){{0, 2}, {0, 4}, {1, 2}, {0, 1}, {1, 1}, {2, 3}}));
}

TEST(Team, AFailureOnAnyRankEndsTheRoundOnAllAndLeavesTheNextClean) {
  for (const int failing : {0, 2}) {
    const std::vector<std::string> errors = Loopback(4).run([&](Team& team) {
      const auto fail = [&](const Context& context) {
        team.send((team.rank() + 1) % 4, 7);
        if (team.rank() == failing) throw InputError("bad");
        if (team.rank() == 1) team.gather(team.broadcast({}));
        for (; team.rank() == 3; std::this_thread::yield()) throw_if_cancelled(context);
      };
      EXPECT_THROW(team.together({}, fail), InputError);
      team.together({}, [&](const Context&) {
        team.send((team.rank() + 1) % 4, 8);
        EXPECT_EQ(team.receive().kind, 8);
      });
      team.together({}, fail);
    });
    const auto bad = StartsWith(failing == 0 ? "bad" : "bad (rank 2, on ");
    EXPECT_THAT(errors, ElementsAre(StartsWith("*bad"), bad, bad, bad));
  }
}

TEST(Team, GivesUpOnASilentRank) {
  for (const int dead : {0, 2}) {
    Loopback network(3);
    network.cut_off(dead);
    const std::vector<std::string> errors =
        network.run([&](Team& team) { team.together({}, [](const Context&) {}); },
                    std::chrono::milliseconds(600));
    EXPECT_THAT(errors[dead == 0 ? 1 : 0],
                StartsWith("*rank " + std::to_string(dead) + " has not"));
    EXPECT_TRUE(network.aborted());
  }
}

using SharedSlide = FolderTest;

TEST_F(SharedSlide, GivesEveryOutputAndStatisticOfOneMachine) {
  Picture picture = generate_tissue({.width = 256, .height = 512}).picture;
  paint(picture, kGlass, 0, [](int x, int y) { return (y > 250 && y < 800) || x > 300 + y; });
  write_tiff_slide(path("slide.svs"), picture, {.description = aperio(0.5)});
  const std::string strip =
      file("strip.json", R"({"type":"Polygon","coordinates":[[[0,0],[150,0],[150,999],[0,999]]]})");
  const std::string most = file(
      "most.json", R"({"type":"Polygon","coordinates":[[[99,70],[512,70],[512,999],[99,999]]]})");
  const NucleiFiles files{.slide = path("slide.svs"),
                          .results = {.outputs = {path("a.csv"), path("a.geojson"),
                                                  path("a.geojson.gz"), path("a.sqlite")},
                                      .map = path("map.png"),
                                      .region = most,
                                      .grade = {.normal_region = strip},
                                      .force = true}};
  const auto outputs = [&] {
    return read_bytes(path("a.csv")) + read_bytes(path("a.geojson")) +
           read_bytes(path("a.sqlite")) + read_bytes(path("map.png")) +
           read_text_file(path("a.geojson.gz"), 100);
  };
  const NucleiReport alone = nuclei_files(files);
  const std::string expected = outputs();
  ASSERT_GT(alone.statistics.nuclei, 50);
  for (const int size : {2, 5}) {
    SlideReport report;
    const std::vector<std::string> errors = Loopback(size).run([&](Team& team) {
      const SlideReport own =
          run_slide(team, files, {.tile_size = 96}, {.threads = 1 + team.rank() % 2});
      if (team.leads()) report = own;
    });
    EXPECT_THAT(errors, Each(""));
    EXPECT_TRUE(outputs() == expected);
    EXPECT_TRUE(report.summary == alone.summary);
    EXPECT_EQ(report.tissue_area, alone.tissue_area);
    EXPECT_EQ(report.statistics.counted, alone.statistics.counted);
    EXPECT_EQ(report.statistics.enlarged_above, alone.statistics.enlarged_above);
    EXPECT_GT(report.ranks.at(1).bytes.borders, 0);
  }
}

}  // namespace
}  // namespace smalti::nuclei
