// The competition in a band of the slide, which may be all of it.
//
// A row of blocks can take a step once the rows above and below it have taken the one before.
// Within the band it reads their lists in place. Of a row in the next band, which may be on another
// machine, it reads the border that was sent after that step. Nothing here ever waits: each call
// takes the steps that have become possible, and returns.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "methods/nuclei/detector.h"
#include "methods/nuclei/process.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

/// Gets the nuclei in their one order, a row of blocks at a time, on the caller's thread.
using NucleiSink = std::function<void(std::span<const Nucleus>)>;

/// Rows of blocks, from `begin` to before `end`.
struct Rows {
  int begin = 0;
  int end = 0;
};

/// How the competition cuts a slide.
struct RowGrid {
  explicit RowGrid(const Detector& detector);

  int row_of(const Candidate& candidate) const { return candidate.y / (height * kSubpixels); }
  /// Where the candidates of the tile with these pixels can lie.
  Rows rows_of(const Rectangle& tile) const;

  int height;  ///< In working pixels.
  int count;
  /// That each row takes. So a row's nuclei depend on none that is further away than this.
  int steps;
};

/// Those of bands add up to the slide's.
struct Tally {
  Tally& operator+=(const Tally& other);
  NucleiSummary summary(int iterations) const;

  std::int64_t births = 0;
  std::int64_t nuclei = 0;
  std::int64_t changes = 0;
};

enum Side : std::uint8_t { kAbove, kBelow };

/// What a step left in a band's outermost row, as far as it can reach the next band.
struct Border {
  int step = 0;
  std::vector<Candidate> ellipses;
};

struct Band {
  Rows rows;
  /// By Side: whether another band lies there. If not, the next row must have no candidates.
  std::array<bool, 2> joined{};
};

/// Calls come one at a time, and use parallel_for.
class Wavefront {
 public:
  using BorderSink = std::function<void(Side to, const Border&)>;

  /// The detector must outlive it. `send` gets one border for each step but the last and each
  /// joined side, in the order of the steps, and none before complete() has been called.
  Wavefront(const Detector& detector, const Band& band, NucleiSink sink, BorderSink send = {});

  /// Those of a tile's candidates that lie in the band, in rows that are not yet complete.
  void add(std::size_t tile, std::span<const Candidate> candidates);
  /// The rows before `end` have all their candidates.
  void complete(int end);
  /// At any time, and in any order.
  void receive(Side from, const Border& border);

  bool finished() const { return passed_on_ == band_.rows.end; }
  const Tally& tally() const { return tally_; }

 private:
  struct Row {
    std::vector<Block> blocks;
    int steps_taken = 0;
  };

  Row& row(int index) { return held_[index - first_held_]; }
  bool contains(int index) const { return index >= band_.rows.begin && index < band_.rows.end; }
  int outermost(Side side) const { return side == kAbove ? band_.rows.begin : band_.rows.end - 1; }
  bool is_possible(const Candidate& candidate, const Rectangle& core) const;
  void hold_rows_to(int end);
  bool can_take(int step, int index);
  void take_step(int step, int index, int column);
  void send_border(Side to, int step);
  std::vector<Nucleus> nuclei_of(int index);
  void pass_on();
  void advance();

  const Detector& detector_;
  Band band_;
  NucleiSink sink_;
  BorderSink send_;
  Process process_;
  RowGrid grid_;
  int columns_;

  std::deque<Row> held_;
  int first_held_;
  int completed_;
  int passed_on_;
  /// By Side and step, with a list for each column.
  std::array<std::map<int, std::vector<Lineup>>, 2> borders_;
  Tally tally_;
};

}  // namespace smalti::nuclei
