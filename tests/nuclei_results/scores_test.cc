#include <algorithm>
#include <numbers>

#include "io/nuclei/csv_reader.h"
#include "smalti/nuclei_scores.h"
#include "support/expect.h"
#include "support/files.h"

namespace smalti {
namespace {

/// Three squares of 10, 20 and 4 pixels a side.
Image<std::uint32_t> squares() {
  Image<std::uint32_t> labels(80, 40);
  std::ranges::fill(labels.samples(), 0);
  const auto fill = [&](int left, int side, std::uint32_t label) {
    for (int y = 10; y < 10 + side; ++y) std::fill_n(&labels(left, y), side, label);
  };
  fill(10, 10, 7);
  fill(30, 20, 4'000'000'000);
  fill(70, 4, 1);
  return labels;
}

TEST(NucleiScores, CountsATrueNucleusOnce) {
  // The first three choose the first square. A disc of radius 5 on a corner of pixels covers 80.
  const std::vector<Nucleus> nuclei{
      {15, 15, 2, 2}, {15, 15, 5, 5}, {15, 15, 4.5, 4.5}, {40, 20, 5, 5}, {60, 30, 3, 3}};
  const NucleiScores scores = score_nuclei(nuclei, squares(), PixelSize{0.5});
  EXPECT_EQ(scores.precision(), 2 / 5.0);
  EXPECT_EQ(scores.recall(), 2 / 3.0);
  EXPECT_EQ(scores.f1(), 4 / 8.0);
  EXPECT_EQ(scores.f1_iou(), 2 / 8.0);
  EXPECT_DOUBLE_EQ(scores.panoptic_quality().value_or(0), 0.8 * 2 / 8);
  EXPECT_DOUBLE_EQ(scores.area_ratio().value_or(0), 25 * std::numbers::pi * (0.01 + 0.0025) / 2);
  EXPECT_DOUBLE_EQ(scores.median_area_ratio().value_or(0), 4.5 * 4.5 * std::numbers::pi / 100);
  EXPECT_EQ(scores.sizes[0].recall(), 0);
  EXPECT_EQ(scores.sizes[1].recall(), 1);
  EXPECT_EQ(scores.sizes[2].recall(), std::nullopt);
  EXPECT_EQ(scores.sizes[3].recall(), 1);
}

TEST(NucleiScores, TurnsFromXTowardY) {
  Image<std::uint32_t> labels(40, 40);
  for (int y = 0; y < 40; ++y) {
    for (int x = 0; x < 40; ++x) labels(x, y) = std::abs(x - y) < 4 ? 1 : 0;
  }
  const auto outlined = [&](double turns) {
    return score_nuclei({{{20, 20, 28, 3, turns * std::numbers::pi}}}, labels).outlined;
  };
  EXPECT_EQ(outlined(0.25), 1);
  EXPECT_EQ(outlined(0.75), 0);
}

TEST(NucleiScores, PoolsCountsAndNotRatios) {
  NucleiScores scores = score_nuclei({{{15, 15, 5, 5}}}, squares());
  scores.add(score_nuclei({}, squares()));
  EXPECT_EQ(scores.images, 2);
  EXPECT_EQ(scores.f1(), 2 / 7.0);
  EXPECT_EQ(scores.median_area_ratio(), std::nullopt);
  EXPECT_EQ(NucleiScores().f1(), std::nullopt);
}

TEST(NucleiScores, RefusesWhatIsNoEllipseOfThisImage) {
  EXPECT_THAT([] { score_nuclei({{{5, 5, 0, 0}}}, squares()); }, Refuses("not an ellipse"));
  EXPECT_THAT([] { score_nuclei({{{500, 5, 3, 3}}}, squares()); }, Refuses("outside", "80 x 40"));
}

using NucleiCsv = FolderTest;

TEST_F(NucleiCsv, ReadsWhatSpreadsheetsSave) {
  for (const char* text :
       {"x,y,semi_major,semi_minor,angle\n1.5,2,4,3,0.25",
        "\xEF\xBB\xBFsep=;\r\nX;Y;Semi major;Semi minor;Angle\r\n1,5;2;4;3;0,25\r\n;;;;\r\n",
        "Slide 1\r\rangle\tnote\tx\ty\tsemi_major\tsemi_minor\r2.5E-1\t5\" long\t1.5\t2\t4\t3\r",
        "\"\",\"x\",\"y\",\"semi_major\",\"semi_minor\",\"angle\"\n\"a,\"\"\nb\", "
        "1.5,2,4,3,.25,\n"}) {
    EXPECT_THAT(read_ellipses_csv(file("a.csv", text)),
                testing::ElementsAre(Nucleus{1.5, 2, 4, 3, 0.25}))
        << text;
  }
}

TEST_F(NucleiCsv, TakesThreeDecimalsForWhatCannotBeThousands) {
  EXPECT_EQ(read_pixel_sizes_csv(file("a.csv", "name;mpp\na;1.008\nb;1\n")).at("a"), 1.008);
  const auto x = [&](const std::string& text) {
    return read_ellipses_csv(file("a.csv", text))[0].x;
  };
  EXPECT_EQ(x("x,y,semi_major,semi_minor,angle\n12.345,2,4,3,0"), 12.345);
  EXPECT_EQ(x("x;y;semi_major;semi_minor;angle\n12.345;2;4;3;1.571"), 12.345);
  EXPECT_EQ(x("x;y;semi_major;semi_minor;angle\n1.2e2;2;4;3;0"), 120);
}

TEST_F(NucleiCsv, NamesTheLineThatIsWrong) {
  const auto refuses = [&](const std::string& row, const char* saying) {
    const auto table = file("a.csv", "x,y,semi_major,semi_minor,angle\n1.5,2,4,3,0\n" + row);
    EXPECT_THAT([&] { read_ellipses_csv(table); }, Refuses("a.csv", "line 3", saying));
  };
  refuses("1,2,4", "semi_minor is ''");
  refuses("1,2,4,3,nan", "angle is 'nan'");
  refuses("1,5,2,4,3,0", "6 values");
  refuses("\"1,024\",2,4,3,0", "thousands");
  refuses("1,2,4,-3,0", "not an ellipse");
  refuses("1,2,4,3,\"0", "quotation");
  EXPECT_THAT([&] { read_ellipses_csv(file("a.csv", "x,y\n1,2\n")); }, Refuses("semi_major"));
  EXPECT_THAT([&] { read_pixel_sizes_csv(file("a.csv", "name,mpp\na,250\n")); }, Refuses("250"));
}

}  // namespace
}  // namespace smalti
