#include "workflows/cluster/seat.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <map>

#include "gpu/gpu_count.h"

namespace smalti::cluster {
namespace {

Place own_place() {
  Place place{host_name()};
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores)) place.cores.push_back(core);
  }
  return place;
}

}  // namespace

auto fields(Place& place) { return std::tie(place.host, place.cores); }

std::vector<Seat> seats_of(std::span<const Place> places) {
  std::vector<Seat> seats;
  std::map<std::string, int> ranks_on;
  std::map<std::pair<std::string, int>, std::vector<std::size_t>> users;
  for (const Place& place : places) {
    for (const int core : place.cores) users[{place.host, core}].push_back(seats.size());
    seats.push_back({ranks_on[place.host]++, 0});
  }
  for (const auto& [core, ranks] : users) {
    ++seats[std::ranges::min(ranks, {}, [&](std::size_t i) { return seats[i].threads; })].threads;
  }
  for (Seat& seat : seats) seat.threads = std::max(seat.threads, 1);
  return seats;
}

void take_seat(Team& team, Context& context) {
  std::vector<Place> places;
  for (const Bytes& place : team.gather(pack(own_place()))) places.push_back(unpack<Place>(place));
  const Seat seat = unpack<std::vector<Seat>>(team.broadcast(pack(seats_of(places))))[team.rank()];
  if (context.threads == 0) context.threads = seat.threads;
  if (context.device == "cpu" || context.device.find(':') != std::string::npos) return;
  const int gpus = gpu::count_gpus(context.device);
  if (gpus > 0) context.device += fmt::format(":{}", seat.number % gpus);
}

}  // namespace smalti::cluster
