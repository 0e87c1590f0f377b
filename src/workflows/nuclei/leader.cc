#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "core/execution.h"
#include "workflows/nuclei/dealer.h"
#include "workflows/nuclei/roles.h"

namespace smalti::nuclei::roles {
namespace {

/// The leader holds the results of this many working pixels' height, or of two bands.
constexpr int kCalledHeight = 1024;

class Leader final : public Role {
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

  void handle(Message message) override {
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

  void describe(Found& found) const override {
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

std::unique_ptr<Role> make_leader(Team& team, TaskQueue& tasks, const Search& search,
                                  const Plan& plan, std::vector<int> threads) {
  return std::make_unique<Leader>(team, tasks, search, plan, std::move(threads));
}

}  // namespace smalti::nuclei::roles
