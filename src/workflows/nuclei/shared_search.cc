#include "workflows/nuclei/shared_search.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <deque>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <utility>

#include "core/execution.h"
#include "workflows/cluster/task_queue.h"
#include "workflows/nuclei/dealer.h"

namespace smalti::nuclei {
namespace {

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

/// The leader holds the results of this many working pixels' height, or of two bands.
constexpr int kCalledHeight = 1024;

using Places = std::vector<std::size_t>;
using Owners = std::vector<int>;
using Candidates = std::vector<Candidate>;

double seconds_on(clockid_t clock) {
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

/// What every rank does, the leader too: it searches the tiles that it is dealt, and runs the
/// competition in the bands that it owns.
class Worker {
 public:
  Worker(Team& team, TaskQueue& tasks, const Search& search, const Plan& plan, int all_threads)
      : team_(team), tasks_(tasks), search_(search), plan_(plan), all_threads_(all_threads) {}

  void handle(Message message) {
    const auto index = static_cast<int>(message.about);
    if (message.kind == kSearch || message.kind == kLoad) return take_hand(message);
    if (message.kind == kCall || message.kind == kBandDone) {
      // Whichever comes second.
      if (!half_due_.insert(index).second) hand_over(index);
      return;
    }
    OwnBand& band = own(index);
    tasks_.add_urgent(&band, [this, &band, message = std::move(message)] {
      in_bands_.spend([&] { advance(band, message); });
    });
  }

  void describe(RankReport& report) const {
    report.tiles = tiles_;
    report.bands = bands_sent_;
    report.seconds.search = searching_.seconds();
    report.seconds.competition = in_bands_.seconds() - formatting_.seconds();
    report.seconds.formatting = formatting_.seconds();
  }

 private:
  struct OwnBand {
    int index = 0;
    int tiles_due = 0;
    std::array<int, 2> neighbours{};  // By Side.
    std::unique_ptr<Wavefront> wavefront;
    std::vector<Bytes> parcels;
    Tally tally;
  };

  struct Hand {
    Owners owners;
    std::unique_ptr<slide::WindowReader> reader;
  };

  void take_hand(const Message& message) {
    Unpacker parts(message.body);
    const auto hand = std::make_shared<Hand>(Hand{parts.take<Owners>()});
    const auto places = parts.take<Places>();
    if (message.kind == kSearch) {
      std::vector<std::size_t> tiles = places;
      for (std::size_t& tile : tiles) tile = plan_.tiles()[tile].index;
      hand->reader = search_.slide.reader_for(tiles);
      tiles_ += std::ssize(tiles);
    }
    // The next hand is asked for while there is still a tile for each thread.
    const auto asker =
        std::max<std::ptrdiff_t>(std::ssize(places) - thread_count(search_.context), 0);
    for (std::ptrdiff_t i = 0; i < std::ssize(places); ++i) {
      tasks_.add([this, hand, place = places[i], asks = hand->reader && i == asker] {
        if (asks) team_.send(0, kAsk);
        searching_.spend([&] { do_tile(plan_.tiles()[place], *hand); });
      });
    }
  }

  void do_tile(const Plan::Tile& tile, const Hand& hand) {
    const Stopwatch stopwatch;
    const TileResult result = hand.reader ? search_.slide.search(tile.index, *hand.reader)
                                          : decode(search_.store->load(tile.index));
    const bool keeps = hand.reader && is_worth_keeping(result, stopwatch.seconds() / all_threads_);
    team_.send(0, kFinishedTile, static_cast<std::int64_t>(tile.index),
               pack(result.area, keeps ? encode(result) : Bytes()));

    std::vector<Candidates> lists(tile.end_band - tile.first_band);
    for (const Candidate& one : result.candidates) {
      lists.at(plan_.band_of(one) - tile.first_band).push_back(one);
    }
    const auto owner = [&](int band) {
      return hand.owners[std::clamp<std::ptrdiff_t>(band, 0, std::ssize(hand.owners) - 1)];
    };
    for (int band = tile.first_band; band < tile.end_band; ++band) {
      team_.send(owner(band), kCandidates, band,
                 pack(owner(band - 1), owner(band + 1), tile.index, lists[band - tile.first_band]));
    }
  }

  OwnBand& own(int index) {
    const auto [entry, is_new] = bands_.try_emplace(index);
    OwnBand& band = entry->second;
    if (!is_new) return band;
    band.index = index;
    band.tiles_due = plan_.bands()[index].tiles;
    band.wavefront = std::make_unique<Wavefront>(
        search_.detector, plan_.bands()[index].band,
        [this, &band](std::span<const Nucleus> row) {
          formatting_.spend([&] { band.parcels.push_back(search_.sink.pack(row)); });
        },
        [this, &band](Side to, const Border& border) {
          team_.send(band.neighbours[to], kBorder, band.index + (to == kAbove ? -1 : 1),
                     pack(to == kAbove ? kBelow : kAbove, border.step, border.ellipses));
        });
    return band;
  }

  /// Takes a tile's candidates or a neighbour's border, and then every step that it can.
  void advance(OwnBand& band, const Message& message) {
    Unpacker parts(message.body);
    if (message.kind == kBorder) {
      const auto side = parts.take<Side>();
      band.wavefront->receive(side, {parts.take<int>(), parts.take<Candidates>()});
    } else {
      band.neighbours = {parts.take<int>(), parts.take<int>()};
      const auto tile = parts.take<std::size_t>();
      band.wavefront->add(tile, parts.take<Candidates>());
      if (--band.tiles_due == 0) band.wavefront->complete(plan_.bands()[band.index].band.rows.end);
    }
    if (!band.wavefront->finished()) return;
    band.tally = band.wavefront->tally();
    band.wavefront.reset();
    team_.send(team_.rank(), kBandDone, band.index);
  }

  void hand_over(int index) {
    OwnBand& band = bands_.at(index);
    for (Bytes& parcel : band.parcels) team_.send(0, kParcel, index, std::move(parcel));
    team_.send(0, kBandSent, index, pack(band.tally));
    bands_.erase(index);
    half_due_.erase(index);
    ++bands_sent_;
  }

  Team& team_;
  TaskQueue& tasks_;
  const Search& search_;
  const Plan& plan_;
  int all_threads_;
  std::map<int, OwnBand> bands_;
  /// The bands that have been called or are done, but not both.
  std::set<int> half_due_;
  std::int64_t tiles_ = 0;
  int bands_sent_ = 0;
  Effort searching_;
  Effort in_bands_;
  Effort formatting_;
};

/// What rank 0 does besides: it deals, keeps the finished tiles, and writes the bands in order.
class Leader {
 public:
  Leader(Team& team, TaskQueue& tasks, const Search& search, const Plan& plan,
         std::vector<int> threads)
      : team_(team),
        tasks_(tasks),
        search_(search),
        plan_(plan),
        dealer_(plan, std::move(threads), kept_tiles(search, plan)),
        progress_(search.context, "nuclei", plan.tiles().size() + plan.bands().size()),
        asking_(team.size()) {
    std::iota(asking_.begin(), asking_.end(), 0);
    move_on();
  }

  void handle(Message message) {
    const auto index = static_cast<int>(message.about);
    if (message.kind == kAsk) {
      asking_.push_back(message.from);
    } else if (message.kind == kFinishedTile) {
      Unpacker parts(message.body);
      area_ += parts.take<std::int64_t>();
      const std::span<const std::byte> record = parts.view();
      if (search_.store != nullptr && !record.empty()) search_.store->save(index, record);
      ++tiles_finished_;
      progress_.advance();
    } else if (message.kind == kParcel) {
      arriving_[index].push_back(std::move(message.body));
    } else if (message.kind == kBandSent) {
      tally_ += unpack<Tally>(message.body);
      arrived_.insert(index);
      while (arrived_.erase(bands_queued_) > 0) write(bands_queued_++);
    } else {
      ++bands_written_;
      progress_.advance();
    }
    move_on();
  }

  void describe(Found& found) const {
    found.summary = tally_.summary(search_.detector.model().settings().iterations);
    found.area = area_;
    found.own_part.seconds.writing = writing_.seconds();
  }

 private:
  static std::vector<bool> kept_tiles(const Search& search, const Plan& plan) {
    std::vector<bool> kept;
    for (const Plan::Tile& tile : plan.tiles()) kept.push_back(search.is_kept(tile.index));
    return kept;
  }

  void write(int band) {
    tasks_.add_urgent(&search_.sink, [this, parcels = std::move(arriving_[band])] {
      writing_.spend([&] {
        for (const Bytes& parcel : parcels) search_.sink.append(parcel);
      });
      team_.send(0, kBandWritten);
    });
    arriving_.erase(band);
  }

  void move_on() {
    for (; !asking_.empty(); asking_.pop_front()) {
      const Dealer::Hand hand = dealer_.deal(asking_.front(), bands_written_);
      if (!hand.kept.empty()) team_.send(0, kLoad, 0, pack(dealer_.owners(), hand.kept));
      if (hand.fresh.empty()) break;
      team_.send(asking_.front(), kSearch, 0, pack(dealer_.owners(), hand.fresh));
    }
    const int room = std::max(kCalledHeight / plan_.band_height(), 2);
    for (; bands_called_ < bands_written_ + room && bands_called_ < std::ssize(dealer_.owners());
         ++bands_called_) {
      team_.send(dealer_.owners()[bands_called_], kCall, bands_called_);
    }
    if (bands_written_ == std::ssize(plan_.bands()) && tiles_finished_ == plan_.tiles().size()) {
      for (int rank = 0; rank < team_.size(); ++rank) team_.send(rank, kEnd);
    }
  }

  Team& team_;
  TaskQueue& tasks_;
  const Search& search_;
  const Plan& plan_;
  Dealer dealer_;
  Progress progress_;
  std::deque<int> asking_;
  std::size_t tiles_finished_ = 0;
  int bands_called_ = 0;
  int bands_queued_ = 0;
  int bands_written_ = 0;
  std::map<int, std::vector<Bytes>> arriving_;
  std::set<int> arrived_;
  std::int64_t area_ = 0;
  Tally tally_;
  Effort writing_;
};

}  // namespace

Found search_together(Team& team, const Search& search) {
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
  Worker worker(team, tasks, search, plan, all_threads);
  std::optional<Leader> leader;
  if (team.leads()) leader.emplace(team, tasks, search, plan, std::move(threads));
  tasks.serve(team, own_threads, [&](Message message) {
    if (message.kind == kEnd) return false;
    if (message.kind >= kSearch) {
      worker.handle(std::move(message));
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
  worker.describe(found.own_part);
  if (leader) leader->describe(found);
  return found;
}

}  // namespace smalti::nuclei
