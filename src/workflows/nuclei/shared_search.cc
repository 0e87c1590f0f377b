#include "workflows/nuclei/shared_search.h"

#include <sys/resource.h>

#include <numeric>
#include <utility>

#include "core/execution.h"
#include "workflows/nuclei/roles.h"

namespace smalti::nuclei {

Found search_together(cluster::Team& team, const Search& search) {
  using namespace roles;
  const int own_threads = thread_count(search.context);
  std::vector<int> threads;
  for (const Bytes& count : team.gather(pack(own_threads))) threads.push_back(unpack<int>(count));
  std::vector<Plan::Tile> tiles;
  tiles.reserve(search.tiles.size());
  for (const std::size_t tile : search.tiles) tiles.push_back({tile, search.slide.work_of(tile)});
  const int all_threads =
      unpack<int>(team.broadcast(pack(std::reduce(threads.begin(), threads.end()))));
  const Plan plan(search.detector, std::move(tiles), all_threads);

  const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  TaskQueue tasks;
  const std::unique_ptr<Role> worker = make_worker(team, tasks, search, plan, all_threads);
  std::unique_ptr<Role> leader;
  if (team.leads()) leader = make_leader(team, tasks, search, plan, std::move(threads));
  tasks.serve(team, own_threads, [&](Message message) {
    if (message.kind == kEnd) return false;
    if (message.kind >= kSearch) {
      worker->handle(std::move(message));
    } else if (leader) {
      leader->handle(std::move(message));
    }
    return true;
  });

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  Found found{.own_part = {.host = cluster::host_name(),
                           .device = search.detector.device(),
                           .threads = own_threads,
                           .seconds = {.all = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start},
                           .bytes = {team.bytes_sent(kCandidates), team.bytes_sent(kBorder),
                                     team.bytes_sent(kFinishedTile), team.bytes_sent(kParcel),
                                     team.bytes_sent()},
                           .peak_memory = usage.ru_maxrss * 1024}};
  worker->describe(found);
  if (leader) leader->describe(found);
  return found;
}

}  // namespace smalti::nuclei
