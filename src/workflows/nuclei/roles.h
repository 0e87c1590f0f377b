// The two parts that ranks play in search_together(), and the messages between them.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>
#include <memory>
#include <vector>

#include "workflows/cluster/task_queue.h"
#include "workflows/nuclei/plan.h"
#include "workflows/nuclei/shared_search.h"

namespace smalti::nuclei::roles {

using cluster::Message;
using cluster::TaskQueue;
using cluster::Team;

/// With what each is about, and its body.
enum Kind : std::uint8_t {
  // To the leader.
  kAsk,           // For more tiles.
  kFinishedTile,  // A tile; its area, and its record if the store is to get it.
  kParcel,        // A band; one row of its results.
  kBandSent,      // A band; its tally.
  kBandWritten,   // From its own threads.
  // To any rank.
  kSearch,      // The bands' owners, and places in the plan.
  kLoad,        // The same, for tiles that are in the store.
  kCandidates,  // A band; the owners of those above and below, a tile, and its candidates there.
  kBorder,      // A band; the side that it comes from, the step, and the ellipses.
  kBandDone,    // A band of its own; from its own threads.
  kCall,        // A band, whose results the leader has room for.
  kEnd,
};

inline double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Processor time that any thread may add to.
class Effort {
 public:
  template <class Work>
  void spend(const Work& work) {
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    work();
    seconds_ += seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  }
  double seconds() const { return seconds_; }

 private:
  std::atomic<double> seconds_ = 0;
};

class Role {
 public:
  virtual ~Role() = default;
  virtual void handle(Message message) = 0;
  /// Adds what it did.
  virtual void describe(Found& found) const = 0;
};

/// Every rank's, the leader's too: it searches the tiles that it is dealt, and runs the competition
/// in the bands that it owns.
std::unique_ptr<Role> make_worker(Team& team, TaskQueue& tasks, const Search& search,
                                  const Plan& plan, int all_threads);

/// Rank 0's besides: it deals, keeps the finished tiles, and writes the bands in order. `threads`
/// is by rank.
std::unique_ptr<Role> make_leader(Team& team, TaskQueue& tasks, const Search& search,
                                  const Plan& plan, std::vector<int> threads);

}  // namespace smalti::nuclei::roles
