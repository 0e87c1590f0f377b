#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/memory.h"
#include "io/nuclei/region.h"
#include "io/text_file.h"

namespace smalti {
namespace {

using nlohmann::json;

constexpr std::size_t kMostMegabytes = 100;
constexpr int kDeepest = 32;
constexpr double kFarthest = 1e9;

/// Blanks, in place, two things that strict JSON forbids and that a region does not need: the NaN
/// and Infinity that QuPath and Python write for measurements, and the encoding of names.
void make_strict(std::string& text) {
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (static_cast<unsigned char>(text[i]) >= 0x80) text[i] = '?';
      if (text[i] == '\\') ++i;
    } else if (text[i] == 'N' || text[i] == 'I' || text[i] == '-') {
      for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (text.compare(i, word.size(), word) != 0) continue;
        text.replace(i, word.size(), fmt::format("{:{}}", "{}", word.size()));
      }
    }
  }
}

/// The parser builds the whole tree, which for a few kilobytes of gzip can be gigabytes.
void check_tree(std::string_view text, const std::filesystem::path& path) {
  constexpr int kDeepestValue = 256;
  constexpr double kBytesOfValue = 2 * sizeof(json);
  constexpr double kBytesOfNode = 80;
  double bytes = 0;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      if (letter == '\\') ++i;
    } else if (letter == '[' || letter == '{') {
      if (++depth > kDeepestValue) fail_to_read(path, "its objects are nested too deeply");
      bytes += kBytesOfNode;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' || letter == ':') {
      bytes += letter == ',' ? kBytesOfValue : kBytesOfNode;
    }
  }
  require_memory(bytes, path.string());
}

class PolygonFinder {
 public:
  PolygonFinder(const std::filesystem::path& path, const NucleiSource& source)
      : path_(path), source_(source) {}

  const std::vector<Region::Polygon>& polygons() const { return polygons_; }

  void search(const json& value, int depth = 0) {
    if (depth > kDeepest) fail_to_read(path_, "its objects are nested too deeply");
    if (value.is_array()) {
      for (const json& item : value) search(item, depth + 1);
      return;
    }
    const json& type = member(value, "type");
    if (type == "FeatureCollection") {
      search(list(value, "features"), depth + 1);
    } else if (type == "GeometryCollection") {
      search(list(value, "geometries"), depth + 1);
    } else if (type == "Feature" || value.contains("geometry")) {
      search_feature(value, depth + 1);
    } else if (type == "Polygon") {
      add(list(value, "coordinates"));
    } else if (type == "MultiPolygon") {
      for (const json& rings : list(value, "coordinates")) add(rings);
    } else if (type != "Point" && type != "MultiPoint" && type != "LineString" &&
               type != "MultiLineString") {
      fail_to_read(path_, type.is_string()
                              ? fmt::format("{} is not a GeoJSON type", type.dump())
                              : "it is JSON, but not GeoJSON: something in it has no \"type\"");
    }
  }

 private:
  /// Null if there is none.
  static const json& member(const json& value, const char* name) {
    static const json kNull;
    const auto found = value.find(name);
    return found != value.end() ? *found : kNull;
  }

  const json& list(const json& value, const char* name) const {
    const json& found = member(value, name);
    if (!found.is_array()) {
      fail_to_read(path_, fmt::format("a {} has no list \"{}\"", value["type"].dump(), name));
    }
    return found;
  }

  void search_feature(const json& feature, int depth) {
    if (const json& geometry = member(feature, "geometry"); !geometry.empty()) {
      search(geometry, depth);
    }
    // QuPath can nest a hierarchy, whose root has no geometry.
    const json& children = member(member(feature, "properties"), "childObjects");
    if (children.is_array()) search(children, depth);
  }

  void add(const json& rings) {
    const auto require = [&](bool right) {
      if (right) return;
      fail_to_read(path_, fmt::format("polygon {} is not a list of rings of three or more [x, y] "
                                      "in pixels",
                                      polygons_.size() + 1));
    };
    require(rings.is_array());
    Region::Polygon polygon;
    for (const json& ring : rings) {
      require(ring.is_array() && (ring.empty() || ring.size() >= 3));
      if (ring.empty()) continue;
      polygon.emplace_back().reserve(ring.size());
      for (const json& at : ring) {
        require(at.is_array() && at.size() >= 2 && at[0].is_number() && at[1].is_number());
        const Region::Point point{at[0].get<double>() + source_.bounds_x,
                                  at[1].get<double>() + source_.bounds_y};
        require(std::abs(point.x) <= kFarthest && std::abs(point.y) <= kFarthest);
        polygon.back().push_back(point);
      }
    }
    if (!polygon.empty()) polygons_.push_back(std::move(polygon));
  }

  const std::filesystem::path& path_;
  const NucleiSource& source_;
  std::vector<Region::Polygon> polygons_;
};

}  // namespace

Region read_region(const std::filesystem::path& path, const NucleiSource& source) {
  return parse_region(read_text_file(path, kMostMegabytes), path, source);
}

Region parse_region(std::string text, const std::filesystem::path& path,
                    const NucleiSource& source) {
  make_strict(text);
  check_tree(text, path);
  PolygonFinder finder(path, source);
  // One value, or one a line.
  for (std::istringstream stream(std::move(text)); !(stream >> std::ws).eof();) {
    json value;
    try {
      stream >> value;
    } catch (const json::exception& error) {
      const std::string_view cause = error.what();
      fail_to_read(path, fmt::format("it is not JSON: {:.200}", cause.substr(cause.find(' ') + 1)));
    }
    finder.search(value);
  }
  if (finder.polygons().empty()) {
    fail_to_read(path, "it has no polygon, and points and lines enclose nothing");
  }
  Region region(finder.polygons());
  if (!region.may_touch({0, 0, source.width, source.height})) {
    fail_to_read(path, fmt::format("its polygons lie outside the slide's {} x {} pixels",
                                   source.width, source.height));
  }
  return region;
}

}  // namespace smalti
