#include "io/nuclei/database.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <limits>
#include <utility>

#include "io/staging_names.h"
#include "smalti/error.h"

namespace smalti {

Database::Database(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), mode_(mode), handle_(nullptr, sqlite3_close) {
  const bool reads = mode == Mode::kRead;
  const int access = reads ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* opened = nullptr;
  // An absolute path is never taken for a URI or for ":memory:". A file that is being written is
  // ours alone, so it needs none of the locks that a cluster's file system may lack.
  const int status = sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &opened,
                                     access | SQLITE_OPEN_NOMUTEX, reads ? nullptr : "unix-none");
  handle_.reset(opened);
  check(status);
  // Writing fills the R*Tree's own tables, which the defensive mode forbids.
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, reads ? 1 : 0, nullptr));
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr));
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::integer(const std::string& sql) {
  Statement query(*this, sql);
  return query.step() ? query.integer(0) : 0;
}

void Database::fail(std::string_view cause) const {
  if (mode_ == Mode::kWrite) {
    throw Error(fmt::format("cannot write {}: {}", without_staging(path_), cause));
  }
  throw InputError(fmt::format("cannot read {}: {}", path_.string(), cause));
}

void Database::check(int status) const {
  if (status != SQLITE_OK) fail(sqlite3_errmsg(handle_.get()));
}

Statement::Statement(Database& database, const std::string& sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &prepared, nullptr));
  handle_.reset(prepared);
}

void Statement::bind(std::int64_t value) {
  database_.check(sqlite3_bind_int64(handle_.get(), ++bound_, value));
}

void Statement::bind(double value) {
  database_.check(sqlite3_bind_double(handle_.get(), ++bound_, value));
}

void Statement::bind(std::string_view text) {
  database_.check(sqlite3_bind_text(handle_.get(), ++bound_, text.data(), text.size(), nullptr));
}

void Statement::bind(std::span<const std::uint8_t> bytes) {
  database_.check(sqlite3_bind_blob(handle_.get(), ++bound_, bytes.data(), bytes.size(), nullptr));
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.check(status);
  return status == SQLITE_ROW;
}

void Statement::reset() {
  bound_ = 0;
  database_.check(sqlite3_reset(handle_.get()));
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle_.get(), column);
}

double Statement::number(int column) const {
  const int type = sqlite3_column_type(handle_.get(), column);
  return type == SQLITE_FLOAT || type == SQLITE_INTEGER
             ? sqlite3_column_double(handle_.get(), column)
             : std::numeric_limits<double>::quiet_NaN();
}

std::string Statement::text(int column) const {
  const unsigned char* value = sqlite3_column_text(handle_.get(), column);
  return value != nullptr ? reinterpret_cast<const char*>(value) : "";
}

std::string insert_sql(const std::string& table, int columns, int rows) {
  const std::string row = fmt::format("({})", fmt::join(std::vector(columns, '?'), ","));
  // OR FAIL spares the journal that could undo half a statement.
  return fmt::format("INSERT OR FAIL INTO {} VALUES {}", table,
                     fmt::join(std::vector(rows, row), ","));
}

}  // namespace smalti
