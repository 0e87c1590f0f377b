#include "io/nuclei/database_reader.h"

#include <fmt/format.h>

#include <fstream>

#include "io/nuclei/fields.h"

namespace smalti {
namespace {

constexpr std::size_t kNucleiAtOnce = 8192;

NucleiSource read_source(Database& database) {
  if (database.integer("PRAGMA application_id") != kNucleiApplication) {
    database.fail("it is not a result of smalti nuclei");
  }
  if (const std::int64_t version = database.integer("PRAGMA user_version");
      version > kNucleiVersion) {
    database.fail(fmt::format(
        "its format is version {}, and this Smalti reads up to version {}; use a newer Smalti",
        version, kNucleiVersion));
  }
  Statement slide(database,
                  "SELECT path, width, height, mpp_x, mpp_y, bounds_x, bounds_y, plain_image "
                  "FROM slide");
  if (!slide.step()) database.fail("its table 'slide' is empty");
  const auto number = [&](int column, double least) {
    const double value = slide.number(column);
    if (!(value >= least && value <= kLargestValue)) database.fail("its table 'slide' is damaged");
    return value;
  };
  NucleiSource source{.slide = slide.text(0),
                      .width = static_cast<int>(number(1, 1)),
                      .height = static_cast<int>(number(2, 1)),
                      .pixel = {number(3, kFinestPixel), number(4, kFinestPixel)},
                      .bounds_x = static_cast<int>(number(5, -kLargestValue)),
                      .bounds_y = static_cast<int>(number(6, -kLargestValue)),
                      .plain_image = slide.integer(7) != 0};
  Statement options(database, "SELECT name, value FROM options ORDER BY rowid");
  while (options.step()) source.options.emplace_back(options.text(0), options.text(1));
  return source;
}

std::string select_rows(std::string_view from) {
  std::string query = "SELECT id";
  for (const NucleusField& field : kNucleusFields) query += fmt::format(", {}", field.name);
  return fmt::format("{} FROM {}", query, from);
}

/// Returns fewer than `most` only after the last row.
std::vector<Nucleus> read_rows(const Database& database, Statement& rows, std::size_t most) {
  std::vector<Nucleus> nuclei;
  while (nuclei.size() < most && rows.step()) {
    Nucleus& nucleus = nuclei.emplace_back();
    int column = 0;
    for (const NucleusField& field : kNucleusFields) nucleus.*field.member = rows.number(++column);
    if (!is_valid(nucleus)) {
      database.fail(fmt::format("nucleus {} has a value that no nucleus has", rows.integer(0)));
    }
  }
  return nuclei;
}

}  // namespace

bool is_database(const std::filesystem::path& path) {
  constexpr std::string_view kSignature = "SQLite format 3";
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(kSignature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kSignature;
}

DatabaseReader::DatabaseReader(const std::filesystem::path& path)
    : database_(path, Database::Mode::kRead),
      source_(read_source(database_)),
      rows_(database_, select_rows("nuclei ORDER BY id")) {}

std::int64_t DatabaseReader::last_id() { return database_.integer("SELECT max(id) FROM nuclei"); }

std::vector<Nucleus> DatabaseReader::read() {
  if (ended_) return {};
  std::vector<Nucleus> nuclei = read_rows(database_, rows_, kNucleiAtOnce);
  ended_ = nuclei.size() < kNucleiAtOnce;
  return nuclei;
}

std::vector<Nucleus> DatabaseReader::read_near(const Rectangle& pixels, std::size_t most) {
  // IN visits the rows by id, and so reads each of their pages once. A join goes to and fro.
  Statement rows(database_,
                 select_rows("nuclei WHERE id IN (SELECT id FROM nuclei_index WHERE "
                             "max_x > ? AND min_x < ? AND max_y > ? AND min_y < ? LIMIT ?)"));
  rows.bind(std::int64_t{pixels.x});
  rows.bind(std::int64_t{pixels.x} + pixels.width);
  rows.bind(std::int64_t{pixels.y});
  rows.bind(std::int64_t{pixels.y} + pixels.height);
  rows.bind(static_cast<std::int64_t>(most));
  return read_rows(database_, rows, most);
}

}  // namespace smalti
