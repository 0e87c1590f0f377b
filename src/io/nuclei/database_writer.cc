#include <fmt/format.h>

#include <cmath>

#include "io/nuclei/database.h"
#include "io/nuclei/fields.h"
#include "io/nuclei/packed_rtree.h"
#include "io/nuclei/writer.h"

namespace smalti {
namespace {

/// Makes the tables and fills the small ones. Returns the statement that inserts a nucleus.
std::string start(Database& database, const NucleiSource& source) {
  std::string columns;
  std::string parameters;
  for (const NucleusField& field : kNucleusFields) {
    columns += fmt::format(", {} REAL NOT NULL", field.name);
    parameters += ", ?";
  }
  // The caller discards an unfinished file and flushes a finished one, so it needs no journal.
  database.execute(fmt::format(
      "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
      "PRAGMA application_id = {}; PRAGMA user_version = {};"
      "CREATE TABLE slide (path TEXT, width INTEGER, height INTEGER, mpp_x REAL, mpp_y REAL, "
      "bounds_x INTEGER, bounds_y INTEGER, plain_image INTEGER);"
      "CREATE TABLE options (name TEXT, value TEXT);"
      "CREATE TABLE nuclei (id INTEGER PRIMARY KEY{})",
      kNucleiApplication, kNucleiVersion, columns));
  using Integer = std::int64_t;
  Statement(database, "INSERT INTO slide VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
      .run(source.slide, Integer{source.width}, Integer{source.height}, source.pixel.x,
           source.pixel.y, Integer{source.bounds_x}, Integer{source.bounds_y},
           Integer{source.plain_image});
  Statement option(database, "INSERT INTO options VALUES (?, ?)");
  for (const auto& [name, value] : source.options) option.run(name, value);
  return fmt::format("INSERT INTO nuclei VALUES (NULL{})", parameters);
}

/// The ellipse's bounding box, out to whole pixels.
std::array<std::int32_t, 4> box_of(const Nucleus& n) {
  const double major = n.semi_major * n.semi_major;
  const double minor = n.semi_minor * n.semi_minor;
  const double cos = std::cos(n.angle);
  const double reach_x = std::sqrt(std::lerp(minor, major, cos * cos));
  const double reach_y = std::sqrt(std::lerp(major, minor, cos * cos));
  const auto down = [](double at) { return static_cast<std::int32_t>(std::floor(at)); };
  return {down(n.x - reach_x), down(n.x + reach_x) + 1, down(n.y - reach_y),
          down(n.y + reach_y) + 1};
}

class DatabaseWriter : public NucleiWriter {
 public:
  DatabaseWriter(const std::filesystem::path& path, const NucleiSource& source)
      : database_(path, Database::Mode::kWrite),
        insert_(database_, start(database_, source)),
        index_(database_, "nuclei_index") {}

  void write(std::span<const Nucleus> nuclei) override {
    for (const Nucleus& nucleus : nuclei) {
      for (const NucleusField& field : kNucleusFields) insert_.bind(nucleus.*field.member);
      insert_.run();
      index_.add({++count_, box_of(nucleus)});
    }
  }

  void finish() override {
    index_.finish();
    database_.execute("COMMIT");
  }

 private:
  Database database_;
  Statement insert_;
  PackedRtree index_;
  std::int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<NucleiWriter> make_database_writer(const std::filesystem::path& path,
                                                   const NucleiSource& source) {
  return std::make_unique<DatabaseWriter>(path, source);
}

}  // namespace smalti
