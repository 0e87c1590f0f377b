#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "workflows/atlas/tables.h"

namespace smalti::synthesis {
namespace {

// The frame, in pixels.
constexpr double kLeft = 76;
constexpr double kRight = 590;
constexpr double kTop = 44;
constexpr double kBottom = 384;
/// Okabe and Ito's, which the colour-blind can tell apart.
constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73",
                                    "#cc79a7", "#e69f00", "#56b4e9"};

/// A range that starts and ends on round numbers.
struct Axis {
  Axis(double least, double most, double finest) {
    const double rough = std::max((most - least) / 8, finest);
    step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    low = std::floor(least / step) * step;
    steps = std::max(static_cast<int>(std::ceil((most - low) / step)), 1);
  }

  double tick(int i) const { return low + i * step; }
  double share(double value) const { return (value - low) / (steps * step); }

  double low;
  double step;
  int steps;
};

std::string text_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     text);
}

}  // namespace

std::string svg_plot(const AtlasStudyReport& report) {
  double least = 1;
  double most = -1;
  for (const StudyCell& cell : report.cells) {
    const StudyScore& score = cell.scores[0];
    least = std::min(least, score.mean.value_or(least) - score.deviation.value_or(0));
    most = std::max(most, score.mean.value_or(most) + score.deviation.value_or(0));
  }
  const std::span<const StudyCell> last = last_row(report);
  const Axis across(0, last[0].atlases + 0.5, 1);
  const Axis up(least, std::max(least, most), 0.001);
  const auto x_of = [&](double count) { return std::lerp(kLeft, kRight, across.share(count)); };
  const auto y_of = [&](double score) { return std::lerp(kBottom, kTop, up.share(score)); };

  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='440' viewBox='0 0 760 440' "
      "font-family='sans-serif' font-size='13'>\n<rect width='760' height='440' fill='white'/>\n";
  for (int i = 0; i <= up.steps; ++i) {
    const double y = y_of(up.tick(i));
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#ddd'/>\n", kLeft, y, kRight);
    const int decimals = std::max(static_cast<int>(std::ceil(-std::log10(up.step) - 0.01)), 0);
    svg += text_at(kLeft - 8, y + 4, "end", fmt::format("{:.{}f}", up.tick(i), decimals));
  }
  for (int i = 0; i <= across.steps; ++i)
    svg +=
        text_at(x_of(across.tick(i)), kBottom + 20, "middle", fmt::format("{:g}", across.tick(i)));
  svg += text_at((kLeft + kRight) / 2, kBottom + 42, "middle", "subjects in the atlas");
  svg += text_at(kLeft, kTop - 18, "start",
                 fmt::format("{}: mean ± standard deviation of {} left-out subjects",
                             score_title(last[0].scores[0]), report.targets.size()));

  for (std::size_t column = 0; column < last.size(); ++column) {
    const char* colour = column == 0 ? "#666" : kColours[(column - 1) % std::size(kColours)];
    // The columns' bars stand side by side.
    const double nudge =
        4 * (static_cast<double>(column) - static_cast<double>(last.size() - 1) / 2);
    svg += fmt::format("<g stroke='{0}' fill='{0}'>\n", colour);
    std::string points;
    for (std::size_t i = column; i < report.cells.size(); i += last.size()) {
      const StudyScore& score = report.cells[i].scores[0];
      if (!score.mean) continue;
      const double x = x_of(report.cells[i].atlases) + nudge;
      const double deviation = score.deviation.value_or(0);
      points += fmt::format("{:.1f},{:.1f} ", x, y_of(*score.mean));
      svg += fmt::format(
          "<path d='M{0:.1f} {1:.1f}V{2:.1f}'/><circle cx='{0:.1f}' cy='{3:.1f}' r='3'/>\n", x,
          y_of(*score.mean - deviation), y_of(*score.mean + deviation), y_of(*score.mean));
    }
    const double y = kTop + 10 + 22 * static_cast<double>(column);
    svg += fmt::format(
        "<g fill='none' stroke-width='2' stroke-dasharray='{}'><polyline points='{}'/>"
        "<path d='M{} {}h26'/></g></g>\n",
        column == 0 ? "6 4" : "none", points, kRight + 14, y);
    svg += text_at(kRight + 46, y + 4, "start", column_title(last[column]));
  }
  return svg + "</svg>\n";
}

}  // namespace smalti::synthesis
