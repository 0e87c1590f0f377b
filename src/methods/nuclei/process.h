// The birth-and-death process in one block of the slide. An iteration has two steps. Each reads one
// list from the blocks around, and writes the other list of its own:
//
//   give_birth reads `living` and writes `newborn`;  compete reads `newborn` and writes `living`.
//
// Of a neighbour's list, only the ellipses within reach_of() the block matter. They are all that
// has to cross between blocks, whether those share memory or not.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "methods/nuclei/candidate.h"
#include "methods/nuclei/model.h"

namespace smalti::nuclei {

/// Ellipses from left to right.
class Lineup {
 public:
  Lineup() = default;
  explicit Lineup(std::vector<Candidate> sorted);

  std::span<const Candidate> members() const { return members_; }
  /// The longest semi-axis.
  int longest() const { return longest_; }

 private:
  std::vector<Candidate> members_;
  int longest_ = 0;
};

/// A block's own list, first, and those of the blocks around it.
using Rivals = std::span<const Lineup* const>;

/// The ellipses whose centres lie in one rectangle.
struct Block {
  std::vector<Candidate> unborn;
  Lineup newborn;
  Lineup living;
  /// How many ellipses the latest iteration added or removed.
  std::int64_t changes = 0;
};

class Process {
 public:
  explicit Process(const Model& model);

  int iterations() const { return iterations_; }
  /// In working pixels: ellipses whose centres are this far apart do not meet.
  static int reach_of(const Model& model) { return 2 * model.traits().longest_semi_axis; }

  /// Births are added to the block, but for those that a better living ellipse overlaps. The
  /// block's candidates are all in `unborn`, in any order, before iteration 0.
  void give_birth(int iteration, Block& block, Rivals living) const;

  /// Ellipses die if a better newborn overlaps them, and else by chance.
  void compete(int iteration, Block& block, Rivals newborn) const;

 private:
  void remove_beaten(std::vector<Candidate>& sorted, Rivals rivals) const;
  bool dies(int iteration, const Candidate& ellipse) const;

  int iterations_;
  bool rebirth_;
  float overlap_;
  int least_score_;
  std::uint64_t key_;
  /// In 65536ths, by iteration and by level of energy.
  std::vector<std::uint16_t> death_rates_;
};

}  // namespace smalti::nuclei
