#include "workflows/atlas/tables.h"

#include <fmt/format.h>

#include <algorithm>

namespace smalti::synthesis {
namespace {

struct Label {
  std::string_view name;
  std::string_view title;
  int decimals;
};

constexpr Label kLabels[] = {
    {"dice", "mean Dice", 4},
    {"ncc_masked", "NCC in the head", 4},
    {"ncc_whole", "NCC, whole volume", 4},
    {"mae", "MAE", 1},
    {"psnr", "PSNR, dB", 2},
    {"ssim", "SSIM", 4},
    {"bone_dice", "bone Dice", 4},
    {"mae_air", "MAE in air, HU", 1},
    {"bias_air", "bias in air", 1},
    {"mae_soft", "MAE in soft tissue", 1},
    {"bias_soft", "bias in soft tissue", 1},
    {"mae_bone", "MAE in bone", 1},
    {"bias_bone", "bias in bone", 1},
};

const Label& label_of(const StudyScore& score) {
  return *std::ranges::find(kLabels, score.name, &Label::name);
}

std::string spread_text(const StudyScore& score) {
  if (!score.mean) return "undefined";
  const int decimals = label_of(score).decimals;
  const std::string mean = fmt::format("{:.{}f}", *score.mean, decimals);
  return score.deviation ? fmt::format("{} ± {:.{}f}", mean, *score.deviation, decimals) : mean;
}

template <class Text>
std::string line(std::string_view first, std::span<const StudyCell> row, const Text& text_of) {
  std::string text = fmt::format("{:<19}", first);
  for (const StudyCell& cell : row) text += fmt::format(" {:>16}", text_of(cell));
  return text + "\n";
}

}  // namespace

std::span<const StudyCell> last_row(const AtlasStudyReport& report) {
  const std::span cells = report.cells;
  return cells.last(std::ranges::count(cells, cells.back().atlases, &StudyCell::atlases));
}

std::string column_title(const StudyCell& cell) {
  if (!cell.search.empty()) return "search " + cell.search;
  return cell.scores[0].name == "dice" ? "majority vote" : "atlas mean";
}

std::string score_title(const StudyScore& score) { return std::string(label_of(score).title); }

std::string text_table(const AtlasStudyReport& report) {
  const std::span<const StudyCell> last = last_row(report);
  const std::vector<StudyScore>& scores = last[0].scores;
  std::string text = fmt::format("{}: mean ± standard deviation of {} left-out subjects\n",
                                 score_title(scores[0]), report.targets.size());
  text += line("atlases", last, column_title);
  for (std::size_t i = 0; i < report.cells.size(); i += last.size()) {
    text += line(fmt::to_string(report.cells[i].atlases),
                 std::span(report.cells).subspan(i, last.size()),
                 [](const StudyCell& cell) { return spread_text(cell.scores[0]); });
  }
  if (scores.size() > 1) {
    text += '\n';
    text += line(fmt::format("with {} atlases", last[0].atlases), last, column_title);
  }
  for (std::size_t i = 1; i < scores.size(); ++i) {
    text += line(score_title(scores[i]), last,
                 [&](const StudyCell& cell) { return spread_text(cell.scores[i]); });
  }
  return text;
}

std::string csv_table(const AtlasStudyReport& report) {
  std::string text = "method,search,atlases,targets";
  for (const StudyScore& score : report.cells[0].scores)
    text += fmt::format(",{0},{0}_sd", score.name);
  for (const StudyCell& cell : report.cells) {
    text += fmt::format("\n{},{},{},{}", cell.search.empty() ? "mean" : "patches", cell.search,
                        cell.atlases, report.targets.size());
    for (const StudyScore& score : cell.scores) {
      for (const std::optional<double>& value : {score.mean, score.deviation})
        text += value ? fmt::format(",{:.6g}", *value) : ",";
    }
  }
  return text + "\n";
}

}  // namespace smalti::synthesis
