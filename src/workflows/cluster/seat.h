// Ranks on one host share its cores and its GPUs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "smalti/context.h"
#include "workflows/cluster/team.h"

namespace smalti::cluster {

/// Where a rank may run.
struct Place {
  std::string host;
  std::vector<int> cores;
};

struct Seat {
  /// How many ranks before it have its host.
  int number = 0;
  /// Each core goes to one of the ranks that may use it. Every rank gets a thread.
  int threads = 1;
};

std::vector<Seat> seats_of(std::span<const Place> places);

/// Sets the threads and the GPU's number, where the context leaves them open. Every rank calls it,
/// within a round.
void take_seat(Team& team, Context& context);

}  // namespace smalti::cluster
