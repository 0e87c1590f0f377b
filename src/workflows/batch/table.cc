#include "workflows/batch/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "io/csv_cell.h"

namespace smalti::batch {
namespace {

/// Columns go by group, and within it in the order in which they first occur.
enum Group { kJob, kOptions, kScoring, kMeasured, kScores, kMessage, kGroups };

class Table {
 public:
  void add_row() { rows_.emplace_back(); }

  void text(Group group, const std::string& column, const std::string& value) {
    number(group, column, csv_cell(value));
  }

  void number(Group group, const std::string& column, const std::string& value) {
    if (places_.try_emplace(column, places_.size()).second) columns_[group].push_back(column);
    rows_.back().resize(places_.size());
    rows_.back()[places_[column]] = value;
  }

  std::string csv() const {
    Words columns;
    for (const Words& group : columns_) columns.insert(columns.end(), group.begin(), group.end());
    std::string text = fmt::format("{}\n", fmt::join(columns, ","));
    for (const Words& row : rows_) {
      for (const std::string& column : columns) {
        if (const std::size_t place = places_.at(column); place < row.size()) text += row[place];
        text += ',';
      }
      text.back() = '\n';
    }
    return text;
  }

 private:
  std::array<Words, kGroups> columns_;
  std::map<std::string, std::size_t> places_;  // In a row, by column.
  std::vector<Words> rows_;
};

void add_options(Table& table, Group group, const std::string& prefix, const Call& call) {
  for (const auto& [name, value] : call.options) {
    const bool number = call.program->option(name)->range.has_value();
    table.number(group, prefix + name, number ? value : csv_cell(value));
  }
}

}  // namespace

std::string results_csv(std::span<const Job> jobs, std::span<const Outcome> outcomes) {
  constexpr const char* kStatus[] = {"waiting", "done", "failed"};
  Table table;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = jobs[i];
    const Outcome& outcome = outcomes[i];
    table.add_row();
    table.text(kJob, "job", job.name);
    table.text(kJob, "command", job.call.program->command);
    table.text(kJob, "version", job.call.program->version);
    table.text(kJob, "status", kStatus[static_cast<int>(outcome.status)]);
    Words inputs = job.call.operands;
    if (job.call.program->scores) {
      table.text(kScoring, "truth", inputs.back());
      inputs.pop_back();
    }
    table.text(kJob, "input", fmt::to_string(fmt::join(inputs, " | ")));
    add_options(table, kOptions, "", job.call);
    if (job.score) {
      table.text(kScoring, "truth", job.score->operands.back());
      add_options(table, kScoring, "score.", *job.score);
    }
    for (const auto& [name, value] : outcome.measured) {
      table.number(kMeasured, name, name == "ran_on" ? csv_cell(value) : value);
    }
    for (const auto& [name, value] : outcome.scores) table.number(kScores, name, value);
    table.text(kMessage, "message", outcome.message);
  }
  return table.csv();
}

}  // namespace smalti::batch
