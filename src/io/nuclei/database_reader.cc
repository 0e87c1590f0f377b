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

std::string rows_query() {
  std::string query = "SELECT id";
  for (const NucleusField& field : kNucleusFields) query += fmt::format(", {}", field.name);
  return query + " FROM nuclei ORDER BY id";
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
      rows_(database_, rows_query()) {}

std::int64_t DatabaseReader::last_id() { return database_.integer("SELECT max(id) FROM nuclei"); }

std::vector<Nucleus> DatabaseReader::read() {
  std::vector<Nucleus> nuclei;
  while (!ended_ && nuclei.size() < kNucleiAtOnce) {
    ended_ = !rows_.step();
    if (ended_) break;
    Nucleus& nucleus = nuclei.emplace_back();
    int column = 0;
    for (const NucleusField& field : kNucleusFields) nucleus.*field.member = rows_.number(++column);
    if (!is_valid(nucleus)) {
      database_.fail(fmt::format("nucleus {} has a value that no nucleus has", rows_.integer(0)));
    }
  }
  return nuclei;
}

}  // namespace smalti
