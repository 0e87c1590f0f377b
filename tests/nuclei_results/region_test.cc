#include "io/nuclei/region.h"

#include <cmath>
#include <numbers>

#include "support/expect.h"
#include "support/files.h"
#include "workflows/phantom/random.h"

namespace smalti {
namespace {

/// By the angle that each ring turns through, as seen from the point.
bool slowly_contains(const std::vector<Region::Polygon>& polygons, double x, double y) {
  for (const Region::Polygon& polygon : polygons) {
    double turned = 0;
    for (const auto& ring : polygon) {
      for (std::size_t i = 0; i < ring.size(); ++i) {
        const Region::Point next = ring[(i + 1) % ring.size()];
        turned += std::arg(std::complex(next.x - x, next.y - y) /
                           std::complex(ring[i].x - x, ring[i].y - y));
      }
    }
    if (std::lround(turned / (2 * std::numbers::pi)) % 2 != 0) return true;
  }
  return false;
}

TEST(Region, AgreesWithWindingAnglesOnTangledPolygons) {
  int inside = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed, 0);
    const double size = std::pow(10, 1 + seed % 5);
    std::vector<Region::Polygon> polygons(1 + seed % 3, Region::Polygon(1 + seed % 2));
    for (auto& polygon : polygons) {
      for (auto& ring : polygon) {
        ring.resize(3 + seed);
        // Few distinct values, so that many edges are level or upright.
        const auto draw = [&] { return std::round(random.within(6)) * size / 7; };
        for (Region::Point& point : ring) point = {draw(), draw()};
      }
    }
    const Region region(polygons);
    for (int i = 0; i < 2000; ++i) {
      const double x = random.within(size);
      const double y = random.within(size);
      ASSERT_EQ(region.contains(x, y), slowly_contains(polygons, x, y)) << seed << ' ' << i;
      if (!region.contains(x, y)) continue;
      ++inside;
      ASSERT_TRUE(region.may_touch(
          {static_cast<int>(std::floor(x)), static_cast<int>(std::floor(y)), 1, 1}));
    }
  }
  EXPECT_GT(inside, 4000);
}

TEST(Region, GivesASharedEdgeToOneSide) {
  const Region left({{{{0, 0}, {10, 0}, {20, 10}, {0, 10}}}});
  const Region right({{{{10, 0}, {30, 0}, {30, 10}, {20, 10}}}});
  for (int i = 0; i < 100; ++i) {
    EXPECT_NE(left.contains(10 + i / 10.0, i / 10.0), right.contains(10 + i / 10.0, i / 10.0));
  }
}

TEST(Region, SparesTilesInHolesAndBesideIt) {
  const Region region(
      {{{{0, 0}, {9000, 0}, {0, 9000}}, {{1000, 1000}, {4000, 1000}, {1000, 4000}}}});
  EXPECT_FALSE(region.may_touch({1100, 1100, 1000, 1000}));
  EXPECT_FALSE(region.may_touch({5000, 5000, 1000, 1000}));
  EXPECT_FALSE(region.may_touch({-2000, 0, 1000, 1000}));
  EXPECT_TRUE(region.may_touch({100, 100, 10, 10}));
  EXPECT_TRUE(region.may_touch({-100, -100, 20000, 20000}));
}

class RegionFile : public FolderTest {
 protected:
  Region read(std::string_view text, int bounds = 0) const {
    return read_region(file("r.geojson", text),
                       {.width = 500, .height = 500, .bounds_x = bounds, .bounds_y = 2 * bounds});
  }
};

TEST_F(RegionFile, TakesEveryFormThatToolsSave) {
  const std::string rings = "[[[0,0],[90,0],[90,90],[0,90],[0,0]],[[30,30],[60,30,0],[45,60.0]]]";
  const std::string polygon = R"({"coordinates":)" + rings + R"(,"type":"Polygon"})";
  const std::string feature =
      R"({"type":"Feature","properties":{"name":"a \"NaN\\","m":{"a":NaN,"b":-Infinity},"c":")"
      "\xE9"
      R"("},"geometry":)" +
      polygon + "}";
  const std::string point = R"({"type":"Point","coordinates":[45,40]})";
  const std::string forms[] = {
      polygon,
      feature,
      "\xEF\xBB\xBF" + feature + "\r\n",
      "[" + point + "," + feature + "]",
      point + "\n" + feature + "\n",
      R"({"type":"FeatureCollection","features":[{"type":"Feature","geometry":null},)" + feature +
          "," + feature + "]}",
      R"({"type":"MultiPolygon","coordinates":[[],)" + rings + "]}",
      R"({"type":"GeometryCollection","geometries":[)" + polygon + "]}",
      R"({"type":"Feature","geometry":{},"properties":{"childObjects":[)" + feature + "]}}"};
  for (const std::string& text : forms) {
    const Region region = read(text);
    EXPECT_TRUE(region.contains(10, 10)) << text;
    EXPECT_FALSE(region.contains(45, 40)) << text;
    EXPECT_FALSE(region.contains(95, 10)) << text;
  }
  const Region moved = read(polygon, 100);
  EXPECT_TRUE(moved.contains(110, 210));
  EXPECT_FALSE(moved.contains(110, 110));
}

TEST_F(RegionFile, NamesWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "no polygon"},
      {R"({"type":"LineString","coordinates":[[0,0],[9,9]]})", "no polygon"},
      {R"({"type":"Polygon","coordinates":[[[0,0],[9,0],[9,9]]])", "not JSON"},
      {R"({"type":"Polygon","coordinates":[[0,0],[9,0],[9,9]]})", "polygon 1"},
      {R"({"type":"Polygon","coordinates":[[[0,0],[9,NaN],[9,9]]]})", "polygon 1"},
      {R"({"type":"Polygon","coordinates":[[[0,0],[9,1e300],[9,9]]]})", "polygon 1"},
      {R"({"type":"Polygon"})", "coordinates"},
      {R"({"type":"Polygon","coordinates":[[[600,0],[700,0],[700,9]]]})", "outside the slide"},
      {R"({"type":"Circle"})", "Circle"},
      {R"({"shapes":[]})", "not GeoJSON"},
      {std::string(5000, '[') + std::string(5000, ']'), "too deeply"},
      {std::string("\xFF\xFE{\0}\0", 6), "UTF-16"},
      {"PK\3\4", "ZIP"}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { read(one.first); }, Refuses("r.geojson", one.second));
  }
  EXPECT_THAT([&] { read_region(path("none"), {}); }, Refuses("none", "No such file"));
  EXPECT_THAT([&] { read_region(folder(), {}); }, Refuses("directory"));
}

}  // namespace
}  // namespace smalti
