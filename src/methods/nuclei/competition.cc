// Blocks advance as a wavefront. A row of them can take a step once the rows above and below it
// have taken the one before, so each step runs one row behind the last, and rows that have taken
// all the steps are passed on and forgotten.
#include "methods/nuclei/competition.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "core/execution.h"
#include "methods/nuclei/ellipse.h"
#include "methods/nuclei/model.h"
#include "methods/nuclei/process.h"
#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

/// In working pixels. Blocks are as low as the process's reach allows, to keep the band narrow.
constexpr int kBlockWidth = 2048;
/// The most rows that the front moves at once.
constexpr int kLongestAdvance = 64;

}  // namespace

class Competition::Wavefront {
 public:
  Wavefront(const Detector& detector, NucleiSink sink)
      : detector_(detector),
        sink_(std::move(sink)),
        process_(detector.model()),
        columns_(round_up(detector.frame().width, kBlockWidth) / kBlockWidth),
        rows_(round_up(detector.frame().height, process_.reach()) / process_.reach()),
        steps_(2 * process_.iterations()) {}

  void add(std::size_t tile, const std::vector<Candidate>& candidates) {
    if (tile < next_tile_ || tile >= detector_.grid().size()) {
      throw Error(fmt::format("tile {} is out of order", tile));
    }
    next_tile_ = tile + 1;
    const Rectangle core = detector_.grid().tile(tile);
    advance_to((core.y - kFarthestStray) / process_.reach());
    for (const Candidate& candidate : candidates) {
      if (!is_possible(candidate, core)) {
        throw Error(fmt::format("tile {} has a candidate that cannot be its own", tile));
      }
      const int row = candidate.y / (process_.reach() * kSubpixels);
      hold_rows_to(row + 1);
      block(row, candidate.x / (kBlockWidth * kSubpixels)).unborn.push_back(candidate);
    }
    summary_.births += std::ssize(candidates);
  }

  NucleiSummary finish() {
    next_tile_ = detector_.grid().size();
    advance_to(rows_ + steps_);
    summary_.iterations = process_.iterations();
    summary_.last_change = static_cast<double>(changes_) /
                           static_cast<double>(std::max<std::int64_t>(summary_.nuclei, 1));
    return summary_;
  }

 private:
  bool is_possible(const Candidate& candidate, const Rectangle& core) const {
    const auto is_near = [](int place, int start, int length, int end) {
      return place >= std::max(start - kFarthestStray, 0) * kSubpixels &&
             place < end * kSubpixels && place <= (start + length + kFarthestStray) * kSubpixels;
    };
    return is_near(candidate.x, core.x, core.width, detector_.frame().width) &&
           is_near(candidate.y, core.y, core.height, detector_.frame().height) &&
           candidate.semi_minor > 0 && candidate.semi_minor <= candidate.semi_major &&
           2 * candidate.semi_major <= process_.reach() * kSubpixels &&
           candidate.iteration < (detector_.model().traits().rebirth ? 1 : process_.iterations());
  }

  Block& block(int row, int column) { return band_[row - band_top_][column]; }

  void hold_rows_to(int end) {
    while (band_top_ + std::ssize(band_) < std::min(end, rows_)) band_.emplace_back(columns_);
  }

  /// How many rows have taken a step, when those before `front` have all their candidates.
  int rows_past(int step, int front) const { return std::clamp(front - step, 0, rows_); }

  void advance_to(int front) {
    while (front_ < front) {
      const int next = std::min(front, front_ + kLongestAdvance);
      hold_rows_to(next + 1);
      for (int step = 0; step < steps_; ++step) {
        const int begin = rows_past(step, front_);
        const std::size_t blocks =
            static_cast<std::size_t>(rows_past(step, next) - begin) * columns_;
        if (blocks == 0) continue;
        parallel_for(blocks, [&](std::size_t i) {
          take_step(step, begin + static_cast<int>(i / columns_), static_cast<int>(i % columns_));
        });
      }
      const int finished = rows_past(steps_ - 1, next);
      pass_on(rows_past(steps_ - 1, front_), finished);
      // The last finished row is still a neighbour.
      for (; band_top_ < finished - 1; ++band_top_) band_.pop_front();
      front_ = next;
    }
  }

  void take_step(int step, int row, int column) {
    const bool is_birth = step % 2 == 0;
    const auto list = is_birth ? &Block::living : &Block::newborn;
    std::array<const Lineup*, 9> lists{};
    std::size_t count = 0;
    for (const int x : {column, column - 1, column + 1}) {
      for (const int y : {row, row - 1, row + 1}) {
        if (x >= 0 && x < columns_ && y >= 0 && y < rows_) lists[count++] = &(block(y, x).*list);
      }
    }
    const Rivals rivals(lists.data(), count);
    if (is_birth) {
      process_.give_birth(step / 2, block(row, column), rivals);
    } else {
      process_.compete(step / 2, block(row, column), rivals);
    }
  }

  std::vector<Nucleus> nuclei_of(int row) {
    std::vector<Candidate> living;
    for (int column = 0; column < columns_; ++column) {
      const std::span<const Candidate> members = block(row, column).living.members();
      living.insert(living.end(), members.begin(), members.end());
    }
    std::ranges::stable_sort(living, {}, &Candidate::y);
    std::vector<Nucleus> nuclei;
    nuclei.reserve(living.size());
    for (const Candidate& one : living) nuclei.push_back(to_nucleus(one, detector_.frame()));
    return nuclei;
  }

  void pass_on(int begin, int end) {
    std::vector<std::vector<Nucleus>> rows(end - begin);
    parallel_for(rows.size(),
                 [&](std::size_t i) { rows[i] = nuclei_of(begin + static_cast<int>(i)); });
    for (int row = begin; row < end; ++row) {
      for (int column = 0; column < columns_; ++column) changes_ += block(row, column).changes;
      const std::vector<Nucleus>& nuclei = rows[row - begin];
      summary_.nuclei += std::ssize(nuclei);
      if (!nuclei.empty()) sink_(nuclei);
    }
  }

  const Detector& detector_;
  NucleiSink sink_;
  Process process_;
  int columns_;
  int rows_;
  int steps_;

  std::deque<std::vector<Block>> band_;
  int band_top_ = 0;
  int front_ = 0;
  std::size_t next_tile_ = 0;
  std::int64_t changes_ = 0;
  NucleiSummary summary_;
};

Competition::Competition(const Detector& detector, NucleiSink sink)
    : wavefront_(std::make_unique<Wavefront>(detector, std::move(sink))) {}

Competition::~Competition() = default;

void Competition::add(std::size_t tile, std::vector<Candidate> candidates) {
  wavefront_->add(tile, std::exchange(candidates, {}));
}

NucleiSummary Competition::finish() { return wavefront_->finish(); }

}  // namespace smalti::nuclei
