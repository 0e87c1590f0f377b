#include "methods/nuclei/process.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "methods/nuclei/ellipse.h"
#include "methods/nuclei/random.h"

namespace smalti::nuclei {
namespace {

/// The energy falls in this many steps from 0, at the least score, to -1, at the best.
constexpr int kEnergyLevels = 256;

/// A strict order, in which only an ellipse and its copy tie.
bool is_better(const Candidate& one, const Candidate& other) {
  return one.score != other.score ? one.score > other.score : one < other;
}

bool circles_meet(const Candidate& one, const Candidate& other) {
  const std::int64_t x = one.x - other.x;
  const std::int64_t y = one.y - other.y;
  const std::int64_t reach = one.semi_major + other.semi_major;
  return x * x + y * y < reach * reach;
}

}  // namespace

Lineup::Lineup(std::vector<Candidate> sorted) : members_(std::move(sorted)) {
  for (const Candidate& member : members_) longest_ = std::max<int>(longest_, member.semi_major);
}

Process::Process(const Model& model)
    : iterations_(model.settings().iterations),
      rebirth_(model.traits().rebirth),
      overlap_(static_cast<float>(model.settings().overlap)),
      least_score_(static_cast<int>(model.settings().min_score * kBestScore)),
      key_(draw(model.settings().seed, 1)) {
  for (int iteration = 0; iteration < iterations_; ++iteration) {
    const double delta = model.traits().delta.at(iteration, iterations_);
    const double beta = model.traits().beta.at(iteration, iterations_);
    for (int level = 0; level < kEnergyLevels; ++level) {
      const double odds = delta * std::exp(-beta * (level + 0.5) / kEnergyLevels);
      death_rates_.push_back(static_cast<std::uint16_t>(odds / (1 + odds) * 65536));
    }
  }
}

void Process::remove_beaten(std::vector<Candidate>& sorted, Rivals rivals) const {
  for (const Lineup* lineup : rivals) {
    if (sorted.empty()) return;
    const std::span<const Candidate> others = lineup->members();
    if (others.empty()) continue;
    // Both lists run from left to right, so the first rival in reach moves little.
    auto first = std::ranges::lower_bound(others, sorted.front().x, {}, &Candidate::x);
    std::erase_if(sorted, [&](const Candidate& ellipse) {
      const int reach = ellipse.semi_major + lineup->longest();
      while (first != others.begin() && first[-1].x > ellipse.x - reach) --first;
      while (first != others.end() && first->x <= ellipse.x - reach) ++first;
      for (auto rival = first; rival != others.end() && rival->x < ellipse.x + reach; ++rival) {
        if (circles_meet(*rival, ellipse) && is_better(*rival, ellipse) &&
            shared_part(*rival, ellipse) > overlap_) {
          return true;
        }
      }
      return false;
    });
  }
}

bool Process::dies(int iteration, const Candidate& ellipse) const {
  const int level =
      std::max(ellipse.score - least_score_, 0) * kEnergyLevels / (kBestScore + 1 - least_score_);
  const std::uint16_t rate = death_rates_[iteration * kEnergyLevels + level];
  return rate > 0 && (draw_at(draw(key_, iteration), ellipse.x, ellipse.y) & 65535) < rate;
}

void Process::give_birth(int iteration, Block& block, Rivals living) const {
  std::vector<Candidate>& unborn = block.unborn;
  if (iteration == 0) {
    // The next to be born come last, where they are cheap to take.
    std::ranges::sort(unborn, [](const Candidate& one, const Candidate& other) {
      return one.iteration != other.iteration ? one.iteration > other.iteration : one < other;
    });
    unborn.erase(std::unique(unborn.begin(), unborn.end()), unborn.end());
  }
  const auto due = std::ranges::partition_point(
      unborn, [&](const Candidate& candidate) { return candidate.iteration > iteration; });
  std::vector<Candidate> births;
  if (rebirth_) {
    std::ranges::set_difference(std::span(due, unborn.end()), block.living.members(),
                                std::back_inserter(births));
  } else {
    births.assign(due, unborn.end());
    unborn.erase(due, unborn.end());
    if (unborn.size() < unborn.capacity() / 2) unborn.shrink_to_fit();
  }
  remove_beaten(births, living);
  block.newborn = Lineup(std::move(births));
}

void Process::compete(int iteration, Block& block, Rivals newborn) const {
  const auto survivors = [&](const Lineup& lineup) {
    std::vector<Candidate> list(lineup.members().begin(), lineup.members().end());
    remove_beaten(list, newborn);
    std::erase_if(list, [&](const Candidate& ellipse) { return dies(iteration, ellipse); });
    return list;
  };
  const std::vector<Candidate> old = survivors(block.living);
  const std::vector<Candidate> young = survivors(block.newborn);
  block.changes = std::ssize(block.living.members()) - std::ssize(old) + std::ssize(young);
  std::vector<Candidate> living(old.size() + young.size());
  std::ranges::merge(old, young, living.begin());
  block.living = Lineup(std::move(living));
}

}  // namespace smalti::nuclei
