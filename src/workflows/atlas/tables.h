// A study's results as text. None names a subject.
#pragma once

#include <span>
#include <string>

#include "smalti/atlas.h"

namespace smalti::synthesis {

/// The first score of every cell, as in the thesis's Table 5.1; then every score of the last row.
std::string text_table(const AtlasStudyReport& report);

/// A line for each cell, with the mean and the standard deviation of every score.
std::string csv_table(const AtlasStudyReport& report);

/// The first score against the count, as in the thesis's Fig. 5.6.
std::string svg_plot(const AtlasStudyReport& report);

/// The cells of the largest count, one for each column of the table.
std::span<const StudyCell> last_row(const AtlasStudyReport& report);

std::string column_title(const StudyCell& cell);
std::string score_title(const StudyScore& score);

}  // namespace smalti::synthesis
