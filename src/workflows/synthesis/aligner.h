// Finding where each subject of an atlas lies on a target.
#pragma once

#include <atomic>

#include "workflows/synthesis/atlas.h"
#include "workflows/synthesis/target.h"

namespace smalti::synthesis {

/// Aligns the source or its mirror image. Either way the result maps to the source itself.
Registration align_source(const RegistrationTarget& fixed, const MovingImage& source, Model model,
                          bool mirrored);

/// With a prepared atlas, one search, against its template, places every subject. The errors of two
/// chained maps add up, so each is then refined on the subject itself. A subject that this does not
/// place well is searched for on its own, as those of any other atlas are.
class Aligner {
 public:
  /// The atlas and the target must outlive it.
  Aligner(const Atlas& atlas, const Target& target, Model model);

  /// `source` is that subject's, as the target's registration prepared it. Several threads may call
  /// this at once.
  Registration operator()(std::size_t subject, const MovingImage& source, bool mirrored) const;

  /// How many searches have run.
  int searches() const { return searches_; }

 private:
  const Atlas& atlas_;
  const Target& target_;
  Model model_;
  std::optional<Affine> to_template_;
  mutable std::atomic<int> searches_ = 0;
};

}  // namespace smalti::synthesis
