// Who searches which tiles, and who runs the competition in which band.
//
// A rank asks for tiles as it runs out, so a fast one gets more. Hands are small at the start, when
// speeds are unknown, and at the end, so that all finish together. Bands go to ranks in proportion
// to the tiles that they have taken.
#pragma once

#include <cstddef>
#include <vector>

#include "workflows/nuclei/plan.h"

namespace smalti::nuclei {

class Dealer {
 public:
  /// Places in Plan::tiles().
  struct Hand {
    std::vector<std::size_t> fresh;
    /// Those on the way that an earlier run has finished.
    std::vector<std::size_t> kept;
  };

  /// `threads` is by rank, and `kept` by place in the plan, which must outlive the dealer.
  Dealer(const Plan& plan, std::vector<int> threads, std::vector<bool> kept);

  /// Nothing is dealt far beyond what the first band that is not written needs. That bounds the
  /// nuclei in memory, whatever holds the output up.
  Hand deal(int rank, int bands_written);

  /// Of the bands that dealt tiles reach, and of the next one.
  const std::vector<int>& owners() const { return owners_; }

 private:
  void find_owners_to(int end_band);

  const Plan& plan_;
  std::vector<int> threads_;
  std::vector<bool> kept_;
  /// The work of one hand for every rank, at the most.
  double round_ = 0;
  double left_ = 0;
  std::size_t next_ = 0;
  /// By rank: the work of the tiles that it got, after one for each thread; and that of its bands.
  std::vector<double> dealt_;
  std::vector<double> owned_;
  std::vector<int> owners_;
};

}  // namespace smalti::nuclei
