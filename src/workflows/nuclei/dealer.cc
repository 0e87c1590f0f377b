#include "workflows/nuclei/dealer.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace smalti::nuclei {
namespace {

/// In whole tiles. The margins of 8 x 8 of them are a sixteenth of their area.
constexpr double kHand = 64;
constexpr double kHandPerThread = 2;
constexpr double kRoundsAhead = 2;

}  // namespace

Dealer::Dealer(const Plan& plan, std::vector<int> threads, std::vector<bool> kept)
    : plan_(plan),
      threads_(std::move(threads)),
      kept_(std::move(kept)),
      dealt_(threads_.begin(), threads_.end()),
      owned_(threads_.size()) {
  for (const int count : threads_) round_ += kHand + kHandPerThread * count;
  for (std::size_t i = 0; i < kept_.size(); ++i) left_ += kept_[i] ? 0 : plan.tiles()[i].work;
}

Dealer::Hand Dealer::deal(int rank, int bands_written) {
  Hand hand;
  if (next_ == plan_.tiles().size()) return hand;
  const auto ahead = static_cast<std::size_t>(kRoundsAhead * round_);
  const std::size_t limit =
      std::min(plan_.bands()[bands_written].needs + ahead, plan_.tiles().size());
  const double share = dealt_[rank] / std::reduce(dealt_.begin(), dealt_.end());
  const double most = std::min(dealt_[rank], share * std::min(round_, left_ / 2));
  for (double work = 0; next_ < limit; ++next_) {
    const Plan::Tile& tile = plan_.tiles()[next_];
    const bool kept = kept_[next_];
    if (!kept) work += tile.work;
    if (work > most && std::ssize(hand.fresh) >= threads_[rank]) break;
    find_owners_to(tile.end_band + 1);
    (kept ? hand.kept : hand.fresh).push_back(next_);
    if (kept) continue;
    dealt_[rank] += tile.work;
    left_ -= tile.work;
  }
  return hand;
}

void Dealer::find_owners_to(int end_band) {
  while (std::ssize(owners_) < std::min<std::ptrdiff_t>(end_band, std::ssize(plan_.bands()))) {
    const double work = plan_.bands()[owners_.size()].work;
    const int owner =
        std::ranges::min(std::views::iota(0, static_cast<int>(threads_.size())), {},
                         [&](int rank) { return (owned_[rank] + work) / dealt_[rank]; });
    owned_[owner] += work;
    owners_.push_back(owner);
  }
}

}  // namespace smalti::nuclei
