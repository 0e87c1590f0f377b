#include "workflows/synthesis/manifest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/option_types.h"
#include "io/output_file.h"
#include "methods/synthesis/options.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/synthesis/text.h"

namespace smalti::synthesis {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// It changes whenever the layout, or the meaning of a stored volume or map, does.
constexpr int kVersion = 1;

Json stored(const std::optional<Affine>& map) { return map ? Json(map->rows) : Json(); }

std::optional<Affine> read_map(const Json& json) {
  if (json.is_null()) return std::nullopt;
  Affine map;
  json.get_to(map.rows);
  if (!std::isnormal(map.determinant())) throw InputError("a map has no volume");
  return map;
}

Manifest parsed(const Json& json) {
  if (const int version = json.at("version"); version != kVersion) {
    throw InputError(fmt::format("it is of version {}, and this program reads {}; build it anew",
                                 version, kVersion));
  }
  std::optional<OutputKind> kind;
  kind_option("", kind).set(json.at("kind").get<std::string>());
  constexpr int kMostSpaces = 1'000'000'000;
  if (const Json& space = json.at("space"); !space.is_number_unsigned() || space > kMostSpaces)
    throw InputError("'space' is not the number of a folder");
  Manifest manifest{{json.at("from"), json.at("to"), kind.value_or(OutputKind::kCt)},
                    json.at("space"),
                    json.at("stale")};
  const AtlasContents& contents = manifest.contents;
  if (contents.from.empty()) throw InputError("'from' is empty");
  check_names(contents);
  for (const Json& item : json.at("subjects")) {
    manifest.subjects.push_back({item.at("name"), item.at("checksums"), item.at("moved_mm"),
                                 item.at("coverage"), item.at("similarity"),
                                 read_map(item.at("map")), read_map(item.at("mirrored_map")),
                                 item.value("aligned", false)});
    check_name(manifest.subjects.back().name);
    if (manifest.subjects.back().checksums.empty()) throw InputError("a subject has no checksum");
  }
  std::ranges::sort(manifest.subjects, {}, &Manifest::Entry::name);
  if (const auto twice = std::ranges::adjacent_find(manifest.subjects, {}, &Manifest::Entry::name);
      twice != manifest.subjects.end()) {
    throw InputError(fmt::format("subject {} is listed twice", twice->name));
  }
  return manifest;
}

}  // namespace

std::optional<Manifest> read_manifest(const fs::path& folder) {
  const fs::path path = PreparedPaths{folder}.manifest();
  if (std::error_code error; !fs::exists(path, error)) return std::nullopt;
  try {
    return parsed(Json::parse(std::ifstream(path)));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

void write_manifest(const fs::path& folder, const Manifest& manifest) {
  Json subjects = Json::array();
  for (const Manifest::Entry& entry : manifest.subjects) {
    subjects.push_back({{"name", entry.name},
                        {"checksums", entry.checksums},
                        {"aligned", entry.aligned},
                        {"moved_mm", entry.moved},
                        {"coverage", entry.coverage},
                        {"similarity", entry.similarity},
                        {"map", stored(entry.map)},
                        {"mirrored_map", stored(entry.mirrored_map)}});
  }
  const Json json{{"version", kVersion},        {"from", manifest.contents.from},
                  {"to", manifest.contents.to}, {"kind", kind_name(manifest.contents.kind)},
                  {"space", manifest.space},    {"stale", manifest.stale},
                  {"subjects", subjects}};
  const fs::path path = PreparedPaths{folder}.manifest();
  OutputFiles outputs(true, {});
  write_text(staged(outputs, path), json.dump(2) + "\n");
  outputs.commit();
}

void check_name(const std::string& name) {
  constexpr std::size_t kLongest = 200;
  const auto written = [&](Json::error_handler_t bad_bytes) {
    return Json(name).dump(-1, ' ', false, bad_bytes);
  };
  if (name.empty() || name.size() > kLongest || name.starts_with('.') ||
      name.find_first_of(std::string("/\n\r\0", 4)) != std::string::npos ||
      written(Json::error_handler_t::ignore) != written(Json::error_handler_t::replace)) {
    throw InputError(fmt::format(
        "'{}' cannot name a file: use 1 to {} bytes of UTF-8, with no slash and no dot first", name,
        kLongest));
  }
}

void check_names(const AtlasContents& contents) {
  std::set<std::string> names(contents.from.begin(), contents.from.end());
  names.insert(contents.to);
  if (names.size() <= contents.from.size()) throw InputError("--from and --to repeat a name");
  std::ranges::for_each(names, check_name);
}

std::string checksum(const fs::path& volume) {
  uLong crc = 0;
  std::size_t length = 0;
  std::vector<char> piece(1 << 16);
  for (const fs::path& path : volume_files(volume)) {
    for (std::ifstream file(path, std::ios::binary); file;) {
      file.read(piece.data(), std::ssize(piece));
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(piece.data()), file.gcount());
      length += file.gcount();
    }
  }
  return fmt::format("{:08x}-{}", crc, length);
}

OptionTable name_options(std::string& from, std::string& to) {
  return {
      text_option("from", "NAME[,NAME]",
                  "The atlas volumes that are like the target: mr, or what was prepared", from),
      text_option("to", "NAME", "The atlas volumes to synthesise: ct, or what was prepared", to),
  };
}

AtlasContents settle_contents(const AtlasRequest& asked, const std::optional<Manifest>& manifest,
                              const fs::path& folder) {
  AtlasContents contents = manifest ? manifest->contents : AtlasContents{{"mr"}, "ct"};
  if (!asked.from.empty()) contents.from = split(asked.from, ',');
  if (!asked.to.empty()) contents.to = asked.to;
  if (asked.kind) contents.kind = *asked.kind;
  if (manifest) {
    const AtlasContents& held = manifest->contents;
    if (contents.from != held.from || contents.to != held.to || contents.kind != held.kind) {
      throw InputError(fmt::format("{} was prepared with --from {} --to {} --kind {}",
                                   folder.string(), fmt::join(held.from, ","), held.to,
                                   kind_name(held.kind)));
    }
  } else if (!asked.kind && contents.to != "ct") {
    throw InputError(fmt::format("say what '{}' is: --kind ct, mr or labels", contents.to));
  }
  return contents;
}

}  // namespace smalti::synthesis
