#include "methods/nuclei/wavefront.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/execution.h"
#include "methods/nuclei/ellipse.h"
#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

/// In working pixels. Blocks are as low as the process's reach allows, so that few are held.
constexpr int kBlockWidth = 2048;
/// The most rows that the front moves at once.
constexpr int kLongestAdvance = 64;

int column_of(const Candidate& candidate) { return candidate.x / (kBlockWidth * kSubpixels); }

bool is_birth(int step) { return step % 2 == 0; }

/// The list that a step reads, and the one before it wrote.
const Lineup& read_by(int step, const Block& block) {
  return is_birth(step) ? block.living : block.newborn;
}

}  // namespace

RowGrid::RowGrid(const Detector& detector)
    : height(Process::reach_of(detector.model())),
      count(divide_up(detector.frame().height, height)),
      steps(2 * detector.model().settings().iterations) {}

Rows RowGrid::rows_of(const Rectangle& tile) const {
  return {std::max(tile.y - kFarthestStray, 0) / height,
          std::min((tile.y + tile.height + kFarthestStray) / height + 1, count)};
}

Tally& Tally::operator+=(const Tally& other) {
  births += other.births;
  nuclei += other.nuclei;
  changes += other.changes;
  return *this;
}

NucleiSummary Tally::summary(int iterations) const {
  return {nuclei, births, iterations,
          static_cast<double>(changes) / static_cast<double>(std::max<std::int64_t>(nuclei, 1))};
}

Wavefront::Wavefront(const Detector& detector, const Band& band, NucleiSink sink, BorderSink send)
    : detector_(detector),
      band_(band),
      sink_(std::move(sink)),
      send_(std::move(send)),
      process_(detector.model()),
      grid_(detector),
      columns_(divide_up(detector.frame().width, kBlockWidth)),
      first_held_(band.rows.begin),
      completed_(band.rows.begin),
      passed_on_(band.rows.begin) {}

bool Wavefront::is_possible(const Candidate& candidate, const Rectangle& core) const {
  const auto is_near = [](int place, int start, int length, int end) {
    return place >= std::max(start - kFarthestStray, 0) * kSubpixels && place < end * kSubpixels &&
           place <= (start + length + kFarthestStray) * kSubpixels;
  };
  return is_near(candidate.x, core.x, core.width, detector_.frame().width) &&
         is_near(candidate.y, core.y, core.height, detector_.frame().height) &&
         candidate.semi_minor > 0 && candidate.semi_minor <= candidate.semi_major &&
         2 * candidate.semi_major <= grid_.height * kSubpixels &&
         candidate.iteration < (detector_.model().traits().rebirth ? 1 : process_.iterations());
}

void Wavefront::hold_rows_to(int end) {
  while (first_held_ + std::ssize(held_) < std::min(end, band_.rows.end)) {
    held_.push_back({std::vector<Block>(columns_)});
  }
}

void Wavefront::add(std::size_t tile, std::span<const Candidate> candidates) {
  const Rectangle core = detector_.grid().tile(tile);
  hold_rows_to(grid_.rows_of(core).end);
  for (const Candidate& candidate : candidates) {
    const int index = grid_.row_of(candidate);
    if (!is_possible(candidate, core) || index < completed_ || index >= band_.rows.end) {
      throw Error(fmt::format("tile {} has a candidate that cannot be its own", tile));
    }
    row(index).blocks[column_of(candidate)].unborn.push_back(candidate);
  }
  tally_.births += std::ssize(candidates);
}

void Wavefront::complete(int end) {
  while (completed_ < end) {
    completed_ = std::min(end, completed_ + kLongestAdvance);
    hold_rows_to(completed_ + 1);
    advance();
  }
}

void Wavefront::receive(Side from, const Border& border) {
  std::vector<std::vector<Candidate>> lists(columns_);
  for (const Candidate& one : border.ellipses) lists.at(column_of(one)).push_back(one);
  std::vector<Lineup>& lineups = borders_[from][border.step];
  for (std::vector<Candidate>& list : lists) lineups.emplace_back(std::move(list));
  advance();
}

bool Wavefront::can_take(int step, int index) {
  const auto is_ready = [&](Side side, int neighbour) {
    if (contains(neighbour)) return row(neighbour).steps_taken >= step;
    return step == 0 || !band_.joined[side] || borders_[side].contains(step - 1);
  };
  return row(index).steps_taken == step && is_ready(kAbove, index - 1) &&
         is_ready(kBelow, index + 1);
}

void Wavefront::take_step(int step, int index, int column) {
  std::array<const Lineup*, 9> lists{};
  std::size_t count = 0;
  for (const int x : {column, column - 1, column + 1}) {
    if (x < 0 || x >= columns_) continue;
    for (const int y : {index, index - 1, index + 1}) {
      const Side side = y < index ? kAbove : kBelow;
      if (contains(y)) {
        lists[count++] = &read_by(step, row(y).blocks[x]);
      } else if (band_.joined[side] && step > 0) {
        lists[count++] = &borders_[side].at(step - 1)[x];
      }
    }
  }
  const Rivals rivals(lists.data(), count);
  if (is_birth(step)) {
    process_.give_birth(step / 2, row(index).blocks[column], rivals);
  } else {
    process_.compete(step / 2, row(index).blocks[column], rivals);
  }
}

void Wavefront::send_border(Side to, int step) {
  const int edge = (to == kAbove ? band_.rows.begin : band_.rows.end) * grid_.height * kSubpixels;
  const auto reaches = [&](const Candidate& one) {
    return std::abs(one.y - edge) <= one.semi_major + grid_.height * kSubpixels / 2;
  };
  Border border{step};
  for (const Block& block : row(outermost(to)).blocks) {
    std::ranges::copy_if(read_by(step + 1, block).members(), std::back_inserter(border.ellipses),
                         reaches);
  }
  send_(to, border);
}

void Wavefront::advance() {
  std::vector<int> ready;
  for (int step = 0; step < grid_.steps; ++step) {
    ready.clear();
    for (int index = passed_on_; index < completed_; ++index) {
      if (can_take(step, index)) ready.push_back(index);
    }
    if (ready.empty()) continue;
    parallel_for(ready.size() * columns_, [&](std::size_t i) {
      take_step(step, ready[i / columns_], static_cast<int>(i % columns_));
    });
    for (const int index : ready) ++row(index).steps_taken;
    for (const Side side : {kAbove, kBelow}) {
      if (!band_.joined[side] || !std::ranges::binary_search(ready, outermost(side))) continue;
      borders_[side].erase(step - 1);
      if (step + 1 < grid_.steps) send_border(side, step);
    }
  }
  pass_on();
}

std::vector<Nucleus> Wavefront::nuclei_of(int index) {
  std::vector<Candidate> living;
  for (const Block& block : row(index).blocks) {
    living.insert(living.end(), block.living.members().begin(), block.living.members().end());
  }
  std::ranges::stable_sort(living, {}, &Candidate::y);
  std::vector<Nucleus> nuclei;
  nuclei.reserve(living.size());
  for (const Candidate& one : living) nuclei.push_back(to_nucleus(one, detector_.frame()));
  return nuclei;
}

void Wavefront::pass_on() {
  int end = passed_on_;
  while (end < completed_ && row(end).steps_taken == grid_.steps) ++end;
  std::vector<std::vector<Nucleus>> rows(end - passed_on_);
  parallel_for(rows.size(),
               [&](std::size_t i) { rows[i] = nuclei_of(passed_on_ + static_cast<int>(i)); });
  for (const std::vector<Nucleus>& nuclei : rows) {
    for (const Block& block : row(passed_on_++).blocks) tally_.changes += block.changes;
    tally_.nuclei += std::ssize(nuclei);
    if (!nuclei.empty()) sink_(nuclei);
  }
  // The last finished row is still a neighbour.
  for (; first_held_ < passed_on_ - 1; ++first_held_) held_.pop_front();
}

}  // namespace smalti::nuclei
