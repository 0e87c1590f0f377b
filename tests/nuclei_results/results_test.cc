#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "io/gzip_writer.h"
#include "io/nuclei/csv_reader.h"
#include "io/nuclei/database.h"
#include "io/nuclei/writer.h"
#include "io/text_file.h"
#include "smalti/photo_file.h"
#include "support/expect.h"
#include "support/files.h"
#include "workflows/nuclei_results/enlarged_map.h"
#include "workflows/nuclei_results/label_file.h"
#include "workflows/nuclei_results/result_sink.h"
#include "workflows/phantom/random.h"

namespace smalti {
namespace {

using testing::HasSubstr;

const NucleiSource kSlide{"/slides/a.svs", 9000, 4000, {0.25}, 30, 50, false, {{"seed", "0"}}};

std::vector<Nucleus> scattered(int count) {
  Random random(1, 0);
  std::vector<Nucleus> nuclei(count);
  for (int i = 0; i < count; ++i) {
    nuclei[i] = {random.uniform(0, kSlide.width),
                 1.0 * i * kSlide.height / count,
                 random.uniform(12, 30),
                 random.uniform(5, 12),
                 random.uniform(0, 3.14159),
                 random.uniform(10, 120),
                 random.uniform(0, 1),
                 random.within(1),
                 random.uniform(0, 1)};
  }
  return nuclei;
}

/// A row of round nuclei at this x.
void add_nuclei(std::vector<Nucleus>& nuclei, int count, double area, double x = 5000,
                double eccentricity = 0) {
  for (int i = 0; i < count; ++i) nuclei.push_back({x, 100.0 + i, 9, 9, 0, area, eccentricity});
}

class NucleiResults : public FolderTest {
 protected:
  static NucleiStatistics write(const NucleiResultOptions& options, std::span<const Nucleus> nuclei,
                                std::size_t batch = 1000, int threads = 0,
                                const NucleiSource& source = kSlide) {
    NucleiStatistics statistics;
    run_job({.threads = threads}, [&] {
      ResultSink sink(options, source);
      for (std::size_t i = 0; i < nuclei.size(); i += batch) {
        sink.add(nuclei.subspan(i, std::min(batch, nuclei.size() - i)));
      }
      statistics = sink.finish();
    });
    return statistics;
  }

  NucleiResultOptions every_format(const std::string& stem) const {
    return {.outputs = {path(stem + ".csv"), path(stem + ".geojson"), path(stem + ".geojson.gz"),
                        path(stem + ".sqlite")}};
  }

  /// From x = 30 to 1030 on the slide.
  std::string strip() const {
    return file("strip.json",
                R"({"type":"Polygon","coordinates":[[[0,0],[1000,0],[1000,3000],[0,3000]]]})");
  }
};

TEST_F(NucleiResults, BytesDependOnNeitherBatchesNorThreadsNorAConversion) {
  const std::vector<Nucleus> nuclei = scattered(9000);
  write(every_format("a"), nuclei, 7, 1);
  write(every_format("b"), nuclei, nuclei.size());
  EXPECT_EQ(convert_nuclei_result(path("a.sqlite"), every_format("c")).nuclei, 9000);
  for (const std::string end : {".csv", ".geojson", ".geojson.gz", ".sqlite"}) {
    EXPECT_TRUE(read_bytes(path("a" + end)) == read_bytes(path("b" + end))) << end;
    EXPECT_TRUE(read_bytes(path("a" + end)) == read_bytes(path("c" + end))) << end;
  }
  EXPECT_TRUE(read_text_file(path("a.geojson.gz"), 100) == read_bytes(path("a.geojson")));
  const std::vector<Nucleus> read = read_ellipses_csv(path("a.csv"));
  ASSERT_EQ(read.size(), nuclei.size());
  for (std::size_t i = 0; i < read.size(); ++i) ASSERT_NEAR(read[i].x, nuclei[i].x, 0.00501);
  EXPECT_EQ(names().size(), 12);
}

TEST_F(NucleiResults, GzipTakesAnyLengthOfIncompressibleBytes) {
  Random random(2, 0);
  std::string bytes((1 << 22) + 1, 0);
  for (char& byte : bytes) byte = static_cast<char>(std::lround(random.within(128)));
  for (const std::size_t size : {0, 1, 1 << 18, 1 << 22, (1 << 22) + 1}) {
    FileWriter file(path("a.gz"));
    GzipWriter gzip(file);
    gzip.write(bytes.data(), size);
    gzip.finish();
    file.close();
    std::string read(size + 1, 0);
    gzFile packed = gzopen(path("a.gz").c_str(), "rb");
    EXPECT_EQ(gzread(packed, read.data(), read.size()), size);
    EXPECT_EQ(gzclose(packed), Z_OK);
    EXPECT_EQ(read.compare(0, size, bytes, 0, size), 0);
  }
}

TEST_F(NucleiResults, CsvHasFixedDigits) {
  write({.outputs = {path("a.CSV")}},
        {{{-0.004, 99999.996, 10.5, 7, 3.14159, 45.3, 0.00006, -0.0123, 1}}});
  EXPECT_EQ(read_bytes(path("a.CSV")),
            "x,y,semi_major,semi_minor,angle,area,eccentricity,haematoxylin,score\n"
            "0.00,100000.00,10.50,7.00,3.1415,45.30,0.0001,-0.0123,1.0000\n");
}

TEST_F(NucleiResults, GeojsonCountsFromTheBounds) {
  write({.outputs = {path("a.geojson")}}, {{{130, 250, 10, 5, 0, 20}}});
  EXPECT_THAT(read_bytes(path("a.geojson")), HasSubstr("[[[110.13,200.00],"));
}

TEST_F(NucleiResults, IndexIsAnRtreeThatSqliteAccepts) {
  // A node holds 51, and 512 nodes are packed at once.
  for (const int count : {0, 1, 51, 52, 51 * 51 + 1, 51 * 512 + 1}) {
    write({.outputs = {path("a.sqlite")}, .force = true}, scattered(count));
    Database database(path("a.sqlite"), Database::Mode::kWrite);
    EXPECT_EQ(database.integer("SELECT count(*) FROM nuclei_index"), count);
    EXPECT_EQ(database.integer("SELECT rtreecheck('nuclei_index') = 'ok'"), 1) << count;
    const std::string centred = " x BETWEEN 2000 AND 3000 AND y BETWEEN 1000 AND 1500";
    EXPECT_EQ(database.integer("SELECT count(*) FROM nuclei_index CROSS JOIN nuclei USING (id) "
                               "WHERE max_x >= 2000 AND min_x <= 3000 AND max_y >= 1000 AND "
                               "min_y <= 1500 AND" +
                               centred),
              database.integer("SELECT count(*) FROM nuclei WHERE" + centred));
    database.execute(
        "DELETE FROM nuclei_index WHERE id % 97 = 1;"
        "INSERT INTO nuclei_index VALUES (99999, 5, 6, 7, 8)");
    EXPECT_EQ(database.integer("SELECT rtreecheck('nuclei_index') = 'ok'"), 1) << count;
  }
}

TEST_F(NucleiResults, RefusesADatabaseThatItCannotTrust) {
  const auto refuses = [&](const char* change, const char* saying) {
    write({.outputs = {path("a.sqlite")}, .force = true}, scattered(10));
    Database(path("a.sqlite"), Database::Mode::kWrite).execute(change);
    EXPECT_THAT([&] { convert_nuclei_result(path("a.sqlite"), {.outputs = {path("b.csv")}}); },
                Refuses("a.sqlite", saying));
    EXPECT_THAT(names(), testing::ElementsAre("a.sqlite"));
  };
  refuses("PRAGMA user_version = 2", "version 2");
  refuses("PRAGMA application_id = 0", "not a result");
  refuses("UPDATE nuclei SET area = 'big' WHERE id = 4", "nucleus 4");
  refuses("UPDATE slide SET width = 0", "damaged");
  refuses("DROP TABLE nuclei", "nuclei");
}

TEST_F(NucleiResults, ReportsAFullDisk) {
  if (!std::filesystem::exists("/dev/full")) GTEST_SKIP();
  for (const int count : {1, 1000}) {
    for (const auto& writer :
         {make_csv_writer("/dev/full"), make_geojson_writer("/dev/full", kSlide, true)}) {
      const auto write_all = [&] {
        writer->write(scattered(count));
        writer->finish();
      };
      EXPECT_THAT(write_all, testing::ThrowsMessage<Error>(HasSubstr("No space")));
    }
  }
}

TEST_F(NucleiResults, LeavesNothingUnlessFinishedAndKeepsOthersOut) {
  {
    ResultSink sink(every_format("a"), kSlide);
    sink.add(scattered(10));
    EXPECT_THAT([&] { write(every_format("a"), {}); },
                testing::ThrowsMessage<Error>(HasSubstr("another job")));
  }
  EXPECT_THAT(names(), testing::IsEmpty());
  std::filesystem::create_directory(path(".smalti-part.a.sqlite"));
  file(".smalti-part.a.sqlite/a.sqlite", "what a killed job left");
  write({.outputs = {path("a.sqlite")}}, scattered(10));
  EXPECT_THAT(names(), testing::ElementsAre("a.sqlite"));
}

TEST_F(NucleiResults, AFailureNamesTheOutputAndNotItsStagedCopy) {
  EXPECT_THAT(
      [&] { Database(path(".smalti-part.a.sqlite/Ab12Cd/a.sqlite"), Database::Mode::kWrite); },
      testing::ThrowsMessage<Error>(HasSubstr(path("a.sqlite").string() + ": ")));
}

TEST_F(NucleiResults, GradesChangeJustPastThirtyAndSixtyPercent) {
  for (const auto& [enlarged, expected] : {std::pair{0, 1}, {30, 1}, {31, 2}, {60, 2}, {61, 3}}) {
    std::vector<Nucleus> nuclei;
    add_nuclei(nuclei, enlarged, 45.31);
    add_nuclei(nuclei, 100 - enlarged, 45.3);
    const NuclearGrade grade =
        write({.grade = {.normal_area = 30.2}}, nuclei).grade.value_or(NuclearGrade{.grade = 0});
    EXPECT_EQ(grade.enlarged, enlarged);
    EXPECT_EQ(grade.grade, expected);
  }
}

TEST_F(NucleiResults, SizesAreExactAndGiveNoGradeAlone) {
  std::vector<Nucleus> nuclei;
  for (int area = 1; area <= 100; ++area) add_nuclei(nuclei, 1, area);
  const NucleiStatistics statistics = write({}, nuclei);
  const SizeDistribution sizes = statistics.sizes.value_or(SizeDistribution());
  EXPECT_THAT((std::vector{sizes.p5, sizes.p25, sizes.median, sizes.p75, sizes.p95, sizes.mean}),
              testing::ElementsAre(5, 25, 50, 75, 95, 50.5));
  std::vector<std::int64_t> histogram(21, 5);
  histogram.front() = 4;
  histogram.back() = 1;
  EXPECT_EQ(sizes.histogram, histogram);
  EXPECT_EQ(statistics.enlarged_above, 75);
  EXPECT_FALSE(statistics.grade);
  EXPECT_EQ(statistics.grade_failure, "");
}

TEST_F(NucleiResults, NormalTissueAndLimitsDecideWhatIsCounted) {
  std::vector<Nucleus> nuclei;
  add_nuclei(nuclei, 12, 30, 500);
  add_nuclei(nuclei, 50, 12, 500);
  add_nuclei(nuclei, 7, 61);
  add_nuclei(nuclei, 3, 59, 5000, 0.86);
  add_nuclei(nuclei, 40, 59, 5000, 0.87);
  add_nuclei(nuclei, 40, 12);
  NucleiResultOptions options{
      .grade = {.normal_region = strip(), .factor = 2, .min_area = 20, .max_elongation = 2}};
  const NucleiStatistics statistics = write(options, nuclei);
  const NuclearGrade grade = statistics.grade.value_or(NuclearGrade());
  EXPECT_EQ(statistics.nuclei, 152);
  EXPECT_EQ(statistics.counted, 10);
  EXPECT_EQ(grade.normal_area, 30);
  EXPECT_EQ(grade.normal_nuclei, 12);
  EXPECT_EQ(grade.share, 0.7);

  options.grade.min_area = 40;
  EXPECT_THAT(write(options, nuclei).grade_failure, HasSubstr("holds 0 nuclei"));
  EXPECT_EQ(write({.grade = {.region = strip()}}, nuclei).counted, 62);
  EXPECT_THAT(write({.grade = {.normal_area = 30}}, {}).grade_failure, HasSubstr("none of the 0"));
}

TEST_F(NucleiResults, NormalTissueOutsideTheRegionIsSearchedButNotWritten) {
  const NucleiResultOptions options{
      .outputs = {path("a.csv")},
      .region =
          file("r.json", R"({"type":"Polygon","coordinates":[[[4000,0],[9000,0],[4000,3000]]]})"),
      .grade = {.normal_region = strip()}};
  EXPECT_TRUE(ResultSink(options, kSlide).wants({100, 100, 50, 50}));
  EXPECT_FALSE(ResultSink(options, kSlide).wants({2000, 100, 50, 50}));
  std::vector<Nucleus> nuclei;
  add_nuclei(nuclei, 12, 30, 500);
  add_nuclei(nuclei, 9, 30, 2000);
  add_nuclei(nuclei, 5, 50);
  EXPECT_EQ(write(options, nuclei).grade.value_or(NuclearGrade()).share, 1);
  EXPECT_EQ(read_ellipses_csv(path("a.csv")).size(), 5);
}

TEST_F(NucleiResults, MapIsRedWhereNucleiAreEnlargedAndWhiteWhereThereAreNone) {
  EnlargedMap map(kSlide, path("scratch"));
  for (Nucleus nucleus : scattered(9000)) {
    nucleus.area = nucleus.x < 3000 ? 30 : 60;
    if (nucleus.x < 6000) map.add(nucleus);
  }
  const Picture picture = map.draw(45, 90);
  ASSERT_EQ(picture.width(), 90);
  ASSERT_EQ(picture.height(), 40);
  EXPECT_GT(picture(15, 20, 2), 2 * picture(15, 20, 0));
  EXPECT_GT(picture(45, 20, 0), 2 * picture(45, 20, 2));
  EXPECT_EQ(picture(75, 20, 1), 255);
}

TEST_F(NucleiResults, LabelImagesHoldMoreThanSixteenBits) {
  for (const int rows : {2, 257}) {
    std::vector<Nucleus> nuclei;
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < 256; ++x) nuclei.push_back({2 * x + 0.5, y + 0.5, 0.4, 0.4});
    }
    write({.outputs = {path("a.png"), path("a.tif")}, .force = true}, nuclei, 1000, 0,
          {"none.png", 512, rows, {0.5}, 0, 0, true});
    for (const char* name : {"a.png", "a.tif"}) {
      EXPECT_EQ(read_photo_shape(path(name)).type == SampleType::kUint16, rows == 2);
      const Image<std::uint32_t> labels = read_labels(path(name));
      for (int i = 0; i < 512 * rows; ++i) ASSERT_EQ(labels.samples()[i], i % 2 ? 0 : i / 2 + 1);
    }
  }
}

TEST_F(NucleiResults, OverlappingEllipsesMeetHalfWay) {
  const Image<std::uint32_t> labels = draw_labels({{{10, 10, 8, 8}, {20, 10, 8, 8}}}, 30, 20);
  EXPECT_EQ(labels(14, 10), 1);
  EXPECT_EQ(labels(15, 10), 2);
}

}  // namespace
}  // namespace smalti
