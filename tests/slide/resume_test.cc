// A job that is stopped goes on from its finished tiles, and from nothing else.
#include <csignal>
#include <cstdlib>

#include "job.h"
#include "workflows/nuclei/tile_search.h"
#include "workflows/nuclei/tile_store.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using nuclei::TileStore;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr NucleiOptions kSmallTiles = {.tile_size = 128};

/// Calls `act` once three quarters of the tiles are done.
Context near_the_end(const std::function<void()>& act) {
  return {.threads = 1, .progress = [act](std::string_view stage, double done) {
            if (stage == "nuclei" && done >= 0.75) act();
          }};
}

class Resume : public JobTest {
 protected:
  /// 2 x 8 tiles, and of one size whatever the seed.
  fs::path slide(int seed = 1) const {
    return svs(generate_tissue({.width = 128, .height = 512, .seed = seed}).picture,
               {.downsamples = {1}, .coding = Coding::kNone});
  }
  fs::path store() const { return path(".out.csv.resume"); }

  static void interrupt(const NucleiFiles& files, const NucleiOptions& options = kSmallTiles) {
    std::atomic<bool> cancel = false;
    Context context = near_the_end([&] { cancel = true; });
    context.cancel = &cancel;
    EXPECT_THROW(nuclei_files(files, options, context), Cancelled);
  }

  /// Runs the job twice, the second time with no store, and gives the first run's report.
  NucleiReport finish(const NucleiFiles& files, const NucleiOptions& options = kSmallTiles) const {
    NucleiReport report = nuclei_files(files, options);
    const std::string bytes = outputs();
    EXPECT_THAT(names(), testing::Each(testing::Not(testing::StartsWith("."))));
    const NucleiReport afresh = nuclei_files(files, options);
    EXPECT_EQ(afresh.resumed_tiles, 0);
    EXPECT_GT(afresh.statistics.nuclei, 20);
    EXPECT_EQ(afresh.tissue_area, report.tissue_area);
    EXPECT_TRUE(outputs() == bytes);
    return report;
  }
};

TEST_F(Resume, GoesOnAfterCancelling) {
  const NucleiFiles files = job(slide());
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    const NucleiOptions options{.preset = preset, .tile_size = 128};
    interrupt(files, options);
    EXPECT_TRUE(fs::exists(store()));
    EXPECT_GE(finish(files, options).resumed_tiles, 12);
  }
}

TEST_F(Resume, GoesOnAfterAKillAndClearsAwayWhatItLeft) {
  // The process that is killed runs this test again from its start, and must use this folder.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("SMALTI_KILLED_JOB", folder().c_str(), /*overwrite=*/0);
  const fs::path shared = std::getenv("SMALTI_KILLED_JOB");
  const NucleiFiles files{
      .slide = shared / slide().filename(),
      .results = {.outputs = {shared / "out.csv", shared / "out.geojson"}, .force = true}};
  const NucleiOptions options{.iterations = 1, .tile_size = 128};  // Nuclei leave early.
  const Context killed = near_the_end([&] {
    fs::remove_all(folder());
    std::raise(SIGKILL);
  });
  EXPECT_EXIT(nuclei_files(files, options, killed), testing::KilledBySignal(SIGKILL), "");
  unsetenv("SMALTI_KILLED_JOB");
  EXPECT_THAT(names(), Contains(testing::StartsWith(".smalti-")));
  EXPECT_THAT(names(), testing::Each(testing::Not(testing::StartsWith("out"))));
  EXPECT_GE(finish(files, options).resumed_tiles, 12);
}

TEST_F(Resume, StartsAfreshOnAnotherSlideOfTheSameNameSizeAndDate) {
  const NucleiFiles files = job(slide());
  const auto size = fs::file_size(files.slide);
  const auto date = fs::last_write_time(files.slide);
  interrupt(files);
  fs::last_write_time(slide(2), date);
  ASSERT_EQ(fs::file_size(files.slide), size);
  const NucleiReport report = finish(files);
  EXPECT_EQ(report.resumed_tiles, 0);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("afresh")));
}

TEST_F(Resume, StartsAfreshWithOtherOptions) {
  const NucleiFiles files = job(slide());
  for (const NucleiOptions& other : {NucleiOptions{.preset = Preset::kPaper, .tile_size = 128},
                                     {.min_score = 0.6, .tile_size = 128},
                                     {.seed = 1, .tile_size = 128},
                                     {.tile_size = 96}}) {
    interrupt(files);
    EXPECT_EQ(finish(files, other).resumed_tiles, 0);
  }
  NucleiFiles finer = files;
  finer.mpp = 0.495;
  NucleiFiles part = files;
  part.results.region = file(
      "region.json",
      R"({"type": "Polygon", "coordinates": [[[0, 0], [256, 0], [256, 300], [0, 300], [0, 0]]]})");
  for (const NucleiFiles& other : {finer, part}) {
    interrupt(other);
    EXPECT_EQ(finish(files).resumed_tiles, 0);
  }
}

TEST_F(Resume, DoesADamagedTileAgain) {
  const NucleiFiles files = job(slide());
  interrupt(files);
  std::string bytes = read_bytes(store());
  bytes[bytes.size() / 2] ^= 1;
  write_bytes(store(), bytes);
  EXPECT_THAT(finish(files).resumed_tiles, testing::AllOf(testing::Gt(0), testing::Lt(12)));
}

TEST_F(Resume, RefusesASecondJobOnTheSameStore) {
  const NucleiFiles files = job(slide());
  const TileStore first(store(), "the first job");
  const std::string bytes = read_bytes(store());
  EXPECT_THAT([&] { nuclei_files(files); }, Refuses("another job"));
  EXPECT_EQ(read_bytes(store()), bytes);
}

TEST_F(Resume, RefusesASlideThatChangesUnderIt) {
  const NucleiFiles files = job(slide());
  const Context touching = near_the_end([&] { fs::last_write_time(files.slide, {}); });
  EXPECT_THAT([&] { nuclei_files(files, kSmallTiles, touching); }, Refuses("changed while"));
  EXPECT_THAT(names(), ElementsAre("slide.svs"));
}

TEST(Keeping, SkipsOnlyLargeTilesThatAreFoundFasterThanWritten) {
  const auto tile = [](std::size_t births) {
    return nuclei::TileResult{.candidates = std::vector<nuclei::Candidate>(births)};
  };
  EXPECT_TRUE(is_worth_keeping(tile(5'000), 0));
  EXPECT_TRUE(is_worth_keeping(tile(270'000), 0.13 / 8));
  EXPECT_FALSE(is_worth_keeping(tile(270'000), 0.13 / 64));
}

TEST_F(Resume, LeavesAloneAFileThatIsNoStore) {
  const NucleiFiles files = job(slide());
  file(".out.csv.resume", "my notes");
  EXPECT_THAT([&] { nuclei_files(files); }, Refuses("some other file"));
  EXPECT_EQ(read_bytes(store()), "my notes");
}

TEST_F(Resume, AStoreThatIsCutAnywhereGivesItsWholeRecords) {
  const auto data = [](std::size_t tile) {
    return std::vector(5 * tile, static_cast<std::byte>(tile));
  };
  std::vector<std::size_t> ends;
  {
    TileStore tiles(store(), "key");
    for (std::size_t tile = 0; tile < 3; ++tile) {
      tiles.save(tile, data(tile));
      ends.push_back(fs::file_size(store()));
    }
  }
  const std::string whole = read_bytes(store());
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    write_bytes(store(), whole.substr(0, size));
    TileStore(store(), "key").save(7, data(7));
    const TileStore tiles(store(), "key");
    EXPECT_EQ(tiles.load(7), data(7));
    for (std::size_t tile = 0; tile < 3; ++tile) {
      ASSERT_EQ(tiles.has(tile), ends[tile] <= size);
      EXPECT_TRUE(!tiles.has(tile) || tiles.load(tile) == data(tile));
    }
  }
}

}  // namespace
}  // namespace smalti
