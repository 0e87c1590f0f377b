#include "workflows/batch/job_file.h"

#include <fmt/format.h>
#include <strings.h>
#include <toml++/toml.h>

#include <algorithm>
#include <numeric>
#include <sstream>
#include <utility>

#include "io/text_file.h"
#include "smalti/error.h"

namespace smalti::batch {
namespace {

constexpr std::size_t kMostMegabytes = 16;
constexpr std::string_view kBackslash =
    "between double quotes, \\ begins an escape: write a path with /, or between single quotes";

/// The letters to insert, delete, replace or swap with the next, whatever their case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return strncasecmp(&a[i - 1], &b[j - 1], 1) == 0;
  };
  // The rows for i - 2, i - 1 and i letters of `a`.
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old = older;
  std::vector<std::size_t> row = older;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older = std::exchange(old, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// What people often mean by a line that is not TOML.
std::string_view advice(std::string_view line) {
  const auto has = [&](std::string_view part) { return line.find(part) != line.npos; };
  if (has("“") || has("”") || has("‘") || has("’")) return "quotation marks must be straight";
  if (has("\\") && has("\"")) return kBackslash;
  if (!has("=") || has("\"") || has("'") || has("[")) return "";
  return has(",") ? "a number has a decimal point, and a list is in [brackets]"
                  : "text goes between quotation marks";
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : path_(path) {}

  JobFile read() const {
    const toml::table root = parse();
    JobFile file{.results = {"results", {path_, 1}, {{path_.stem().string() + ".csv"}}}};
    for (const auto& [key, node] : root) {
      const Place place = place_of(key.source());
      if (key == "results") {
        file.results = setting(key, node);
      } else if (key != "job") {
        place.fail_unknown("key above the first [[job]]", std::string(key), {"job", "results"});
      } else if (!node.is_array_of_tables()) {
        place.fail("each job begins with [[job]], in double brackets");
      } else {
        for (const toml::node& job : *node.as_array()) file.jobs.push_back(table(*job.as_table()));
      }
    }
    if (file.jobs.empty()) Place{path_, 1}.fail("there is no [[job]]");
    return file;
  }

 private:
  Place place_of(const toml::source_region& source) const {
    return {path_, static_cast<int>(source.begin.line)};
  }

  toml::table parse() const {
    const std::string text = read_text_file(path_, kMostMegabytes);
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const Place place = place_of(error.source());
      std::istringstream lines(text);
      std::string line;
      for (int i = 0; i < place.line; ++i) std::getline(lines, line);
      const bool encoding = error.description().find("utf-8") != std::string_view::npos;
      const std::string_view hint = encoding ? "save the file as UTF-8" : advice(line);
      place.fail(fmt::format("{}{}{}", error.description(), hint.empty() ? "" : "; ", hint));
    }
  }

  std::string word(const toml::node& node) const {
    if (const auto* number = node.as_integer()) return fmt::to_string(number->get());
    if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
    if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
    const Place place = place_of(node.source());
    if (!node.is_string()) place.fail("a value is a number, true, false, or text in quotes");
    const std::string& text = node.as_string()->get();
    if (text.empty()) place.fail("the text is empty");
    // "scans\new" is valid TOML, with a line break in it.
    if (std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) {
      place.fail(fmt::format("the text has a tab or a line break; {}", kBackslash));
    }
    return text;
  }

  std::vector<const toml::node*> items(const toml::node& node) const {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> all;
    for (const toml::node& item : *node.as_array()) all.push_back(&item);
    if (all.empty()) place_of(node.source()).fail("the list is empty");
    return all;
  }

  Setting setting(const toml::key& key, const toml::node& node) const {
    Setting read{std::string(key), place_of(key.source())};
    std::ranges::replace(read.key, '_', '-');
    for (const toml::node* value : items(node)) {
      Words& words = read.values.emplace_back();
      for (const toml::node* item : items(*value)) words.push_back(word(*item));
    }
    return read;
  }

  static void put_in_order(std::vector<Setting>& settings) {
    std::ranges::stable_sort(settings, {}, [](const Setting& one) { return one.place.line; });
    for (auto one = settings.begin(); one != settings.end(); ++one) {
      if (std::ranges::count(settings.begin(), one, one->key, &Setting::key) > 0) {
        one->place.fail(fmt::format("{} is set twice", one->key));
      }
    }
  }

  JobTable table(const toml::table& job) const {
    JobTable read{place_of(job.source())};
    for (const auto& [key, node] : job) {
      if (!node.is_table()) {
        read.settings.push_back(setting(key, node));
      } else if (key == "score") {
        for (const auto& [inner, value] : *node.as_table()) {
          read.score.push_back(setting(inner, value));
        }
      } else {
        place_of(key.source()).fail_unknown("table", std::string(key), {"score"});
      }
    }
    put_in_order(read.settings);
    put_in_order(read.score);
    return read;
  }

  const std::filesystem::path& path_;
};

}  // namespace

void Place::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}, line {}: {}", file, line, cause));
}

void Place::fail_unknown(std::string_view kind, const std::string& word, const Words& known) const {
  const auto nearest = std::ranges::min_element(
      known, {}, [&](const std::string& one) { return edit_distance(word, one); });
  fail(fmt::format("'{}' is no {}{}", word, kind,
                   nearest != known.end() ? fmt::format("; the nearest is '{}'", *nearest) : ""));
}

const std::string& Setting::word() const {
  if (values.size() > 1 || values[0].size() > 1) place.fail(key + " takes one value, not a list");
  return values[0][0];
}

JobFile read_job_file(const std::filesystem::path& path) { return Reader(path).read(); }

}  // namespace smalti::batch
