// What the scorers report: each number as a key of the JSON and as a line of the text.
#pragma once

#include <fmt/format.h>

#include "command.h"

namespace smalti {

struct ScoreLines {
  Summary& summary;
  int label_width = 24;
  std::string_view undefined = "undefined";

  void line(std::string_view label, const auto& value, std::string_view note = "") const {
    summary.text +=
        fmt::format("{:<{}}{}{}{}\n", label, label_width, value, note.empty() ? "" : "  ", note);
  }

  std::string digits(std::optional<double> value) const {
    return value ? fmt::format("{:.4f}", *value) : fmt::format("{:<6}", undefined);
  }

  void count(const char* key, std::string_view label, std::int64_t value) const {
    summary.json[key] = value;
    line(label, value);
  }

  void score(const char* key, std::string_view label, std::optional<double> value,
             std::string_view note = "") const {
    summary.json[key] = or_null(value);
    line(label, digits(value), note);
  }
};

}  // namespace smalti
