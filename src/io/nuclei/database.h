// SQLite, as this folder uses it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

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

}  // namespace smalti
