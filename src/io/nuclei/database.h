// SQLite, as this folder uses it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace smalti {

/// In the file's header, as application_id ("SmNu") and user_version.
constexpr int kNucleiApplication = 0x536D4E75;
constexpr int kNucleiVersion = 1;

/// Failures name the file. They are InputError when reading and Error when writing.
class Database {
 public:
  enum class Mode { kRead, kWrite };

  Database(std::filesystem::path path, Mode mode);

  void execute(const std::string& sql);
  /// The first value that a query gives.
  std::int64_t integer(const std::string& sql);
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  friend class Statement;
  void check(int status) const;

  std::filesystem::path path_;
  Mode mode_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

/// The database must outlive it.
class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  /// Gives the next parameter its value. Text and bytes must last until run().
  void bind(std::int64_t value);
  void bind(double value);
  void bind(std::string_view text);
  void bind(std::span<const std::uint8_t> bytes);

  /// Binds these further values, executes the statement, and readies it for another use.
  template <class... Values>
  void run(const Values&... values) {
    (bind(values), ...);
    step();
    reset();
  }

  /// Moves to the next row; false after the last.
  bool step();
  std::int64_t integer(int column) const;
  /// NaN for what is not a number.
  double number(int column) const;
  std::string text(int column) const;

 private:
  void reset();

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
};

std::string insert_sql(const std::string& table, int columns, int rows);

/// Inserts rows of numbers many at a time, in about half the time that a statement for each takes.
template <class Value>
class Inserter {
 public:
  /// `table` is as INSERT INTO wants it, such as "t (a, b)". The database must outlive it.
  Inserter(Database& database, const std::string& table, int columns)
      : columns_(columns),
        one_(database, insert_sql(table, columns, 1)),
        many_(database, insert_sql(table, columns, kRows)) {}

  /// The next value, row by row.
  void add(Value value) {
    waiting_.push_back(value);
    if (std::ssize(waiting_) == kRows * columns_) run(many_, kRows * columns_);
  }
  void finish() { run(one_, columns_); }

 private:
  static constexpr int kRows = 64;

  void run(Statement& statement, int values) {
    for (auto next = waiting_.begin(); next != waiting_.end(); statement.run()) {
      for (int i = 0; i < values; ++i) statement.bind(*next++);
    }
    waiting_.clear();
  }

  int columns_;
  Statement one_;
  Statement many_;
  std::vector<Value> waiting_;
};

}  // namespace smalti
