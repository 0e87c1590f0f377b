// Scoring results for a subject that was left out.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "workflows/synthesis/pair.h"

namespace smalti::synthesis {

using Scores = std::vector<std::pair<std::string, std::optional<double>>>;

class Truth {
 public:
  /// An MR output is brought to `level`, the atlas's.
  Truth(const Pair& pair, OutputKind kind, float level);

  /// Of a result on the source's grid, within the part of the head that has an output.
  Scores score(const Volume& result, const Context& context) const;

 private:
  OutputKind kind_;
  Volume volume_;
  Mask mask_;
  bool in_hounsfield_units_;
};

}  // namespace smalti::synthesis
