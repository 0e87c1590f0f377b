// A GPU against the processor, to the bit.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>
#include <tuple>

#include "methods/nuclei/gpu/models.h"
#include "methods/nuclei/gpu/search.h"
#include "section.h"
#include "smalti/nuclei.h"
#include "support/devices.h"

namespace smalti::nuclei {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class NucleiGpu : public DeviceTest {
 protected:
  /// Returns how many there are. The GPU works in pieces of `side`.
  std::size_t expect_same_proposals(PictureView window, int side) {
    const auto in_order = [](std::vector<birth_map::Proposal> all) {
      std::ranges::sort(all, {}, [](const auto& p) { return std::tuple(p.x, p.y, p.score); });
      return all;
    };
    const auto expected = in_order(birth_map::propose(window));
    EXPECT_EQ(in_order(propose_on(std::make_shared<Gpu>(context, side))(window)), expected);
    return expected.size();
  }

  std::size_t expect_same_hits(PictureView window, const TrialRules& rules, int side) {
    const auto in_order = [](std::vector<Hit> all) {
      std::ranges::sort(all, {}, &Hit::draw);
      return all;
    };
    const auto expected = in_order(try_births(window, rules));
    EXPECT_EQ(in_order(try_births_on(std::make_shared<Gpu>(context, side))(window, rules)),
              expected);
    return expected.size();
  }
};

SMALTI_TEST_ON(NucleiGpu, "cuda", "opencl");

/// In pixels of 0.5 um, with a nucleus in the middle.
Picture lone_nucleus(int width, int height) {
  const Section section{width / 2.0, height / 2.0, {{width / 4.0, height / 4.0, 4.5, 3.2, 1}}};
  return section.scan({0.5});
}

/// In pixels of 0.5 um, with a speck of some colour in about every tenth.
Picture speckled_crowd(int width, int height) {
  Picture picture = grid_of_cells(width / 2.0, height / 2.0, 7, 3).scan({0.5});
  std::mt19937 random(width);
  for (std::uint8_t& sample : picture.samples()) {
    if (random() % 30 == 0) sample = random();
  }
  return picture;
}

TEST_P(NucleiGpu, TinyBirthMap) {
  constexpr int kSide = 2 * birth_map::kMargin + birth_map::kAlignment;
  EXPECT_GT(expect_same_proposals(lone_nucleus(kSide, kSide), 8), 0);
}

TEST_P(NucleiGpu, TinyTrials) {
  const Picture window = lone_nucleus(2 * kTrialMargin + 11, 2 * kTrialMargin + 5);
  EXPECT_GT(expect_same_hits(window, {7, -40, 900, 0.1F}, 8), 10);
}

TEST_P(NucleiGpu, ProposalsAreTheProcessorsInAnyPieces) {
  constexpr int kMargins = 2 * birth_map::kMargin;
  EXPECT_GT(expect_same_proposals(speckled_crowd(kMargins + 152, kMargins + 88), 256), 20);
  EXPECT_GT(expect_same_proposals(speckled_crowd(kMargins + 72, kMargins + 136), 64), 20);
}

TEST_P(NucleiGpu, EveryDistanceIsTheProcessorsEvenWhereAListOverflows) {
  const Picture window = speckled_crowd(2 * kTrialMargin + 251, 2 * kTrialMargin + 173);
  const TrialRules all{0xfedcba9876543210, 1'000'000, -40, 0};
  EXPECT_GT(expect_same_hits(window, all, 256), 2 * 256 * 256 / 8);
}

TEST_P(NucleiGpu, NucleiAreTheProcessorsWithAnyTilesAndThreads) {
  const PixelSize pixel{0.37, 0.61};
  const Picture picture = grid_of_cells(131, 87, 7, 3).scan(pixel);
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    const NucleiResult expected = detect_nuclei(picture, pixel, {.preset = preset, .seed = 3});
    ASSERT_GT(expected.nuclei.size(), 50);
    EXPECT_EQ(expected.device, "cpu");
    const NucleiResult result =
        detect_nuclei(picture, pixel, {.preset = preset, .seed = 3, .tile_size = 96}, context);
    EXPECT_EQ(result.nuclei, expected.nuclei);
    EXPECT_EQ(result.summary, expected.summary);
    EXPECT_THAT(result.device, testing::StartsWith(context.device + ":0 ("));
  }
}

TEST_P(NucleiGpu, ManyThreadsGetTheirOwnResultsAndFailures) {
  const Picture window = speckled_crowd(2 * kTrialMargin + 20, 2 * kTrialMargin + 20);
  const Trier trier = try_births_on(std::make_shared<Gpu>(context, 16));
  std::array<std::jthread, 8> threads;
  for (std::uint64_t key = 0; key < threads.size(); ++key) {
    threads[key] = std::jthread([&, key] {
      const TrialRules rules{key, 0, 0, 0.3F};
      const std::vector<Hit> expected = try_births(window, rules);
      ASSERT_FALSE(expected.empty());
      // Rows of so many channels do not fit the device's buffer.
      const PictureView bad{window.row(0), 2 * kTrialMargin + 16, 2 * kTrialMargin + 16, 4, 0};
      for (int i = 0; i < 5; ++i) {
        if (key % 3 == 0) {
          EXPECT_THROW(trier(bad, rules), Error);
        }
        EXPECT_THAT(trier(window, rules), testing::UnorderedElementsAreArray(expected));
      }
    });
  }
}

TEST_P(NucleiGpu, LittleMemoryMeansSmallerPiecesOrAnError) {
  const Picture picture = grid_of_cells(200, 130, 9, 3).scan({0.5});
  const NucleiOptions options{.preset = Preset::kPaper};
  context.device_memory = 0.5;
  EXPECT_EQ(detect_nuclei(picture, {0.5}, options, context).nuclei,
            detect_nuclei(picture, {0.5}, options).nuclei);
  context.device_memory = 0.1;
  EXPECT_THAT([&] { detect_nuclei(picture, {0.5}, options, context); },
              ThrowsMessage<Error>(HasSubstr("even in the smallest pieces")));
}

}  // namespace
}  // namespace smalti::nuclei
