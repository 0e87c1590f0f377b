#include <fmt/format.h>

#include <cmath>

#include "io/nuclei/database.h"
#include "io/nuclei/fields.h"
#include "io/nuclei/packed_rtree.h"
#include "io/nuclei/writer.h"

namespace smalti {
namespace {

/// Makes the tables and fills the small ones. Returns where a nucleus's fields go.
std::string start(Database& database, const NucleiSource& source) {
  std::string columns;
  std::string names;
  for (const NucleusField& field : kNucleusFields) {
    columns += fmt::format(", {} REAL NOT NULL", field.name);
    names += fmt::format("{}{}", names.empty() ? "" : ", ", field.name);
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
  return fmt::format("nuclei ({})", names);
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

struct Entry {
  Nucleus nucleus;
  std::array<std::int32_t, 4> box{};
};

Entry entry_of(const Nucleus& nucleus) { return {nucleus, box_of(nucleus)}; }

class DatabaseWriter : public NucleiWriter {
 public:
  DatabaseWriter(const std::filesystem::path& path, const NucleiSource& source)
      : database_(path, Database::Mode::kWrite),
        table_(database_, start(database_, source), kNucleusFields.size()),
        index_(database_, "nuclei_index") {}

  void write(std::span<const Nucleus> nuclei) override {
    for (const Nucleus& nucleus : nuclei) add(entry_of(nucleus));
  }

  void append(std::span<const std::byte> packed) override {
    for (const Entry& entry : unpack<std::vector<Entry>>(packed)) add(entry);
  }

  void finish() override {
    table_.finish();
    index_.finish();
    database_.execute("COMMIT");
  }

 private:
  void add(const Entry& entry) {
    for (const NucleusField& field : kNucleusFields) table_.add(entry.nucleus.*field.member);
    index_.add({++count_, entry.box});
  }

  Database database_;
  Inserter<double> table_;
  PackedRtree index_;
  std::int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<NucleiWriter> make_database_writer(const std::filesystem::path& path,
                                                   const NucleiSource& source) {
  return std::make_unique<DatabaseWriter>(path, source);
}

Bytes pack_database(std::span<const Nucleus> nuclei) {
  std::vector<Entry> entries(nuclei.size());
  std::ranges::transform(nuclei, entries.begin(), entry_of);
  return pack(entries);
}

}  // namespace smalti
