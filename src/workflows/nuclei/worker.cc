#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/execution.h"
#include "workflows/nuclei/roles.h"

namespace smalti::nuclei::roles {
namespace {

using Places = std::vector<std::size_t>;
using Owners = std::vector<int>;
using Candidates = std::vector<Candidate>;

class Worker final : public Role {
 public:
  Worker(Team& team, TaskQueue& tasks, const Search& search, const Plan& plan, int all_threads)
      : team_(team), tasks_(tasks), search_(search), plan_(plan), all_threads_(all_threads) {}

  void handle(Message message) override {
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

  void describe(Found& found) const override {
    RankReport& report = found.own_part;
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

}  // namespace

std::unique_ptr<Role> make_worker(Team& team, TaskQueue& tasks, const Search& search,
                                  const Plan& plan, int all_threads) {
  return std::make_unique<Worker>(team, tasks, search, plan, all_threads);
}

}  // namespace smalti::nuclei::roles
