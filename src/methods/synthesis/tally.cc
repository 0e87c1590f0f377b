#include "methods/synthesis/tally.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/memory.h"

namespace smalti::synthesis {
namespace {

/// A label with this share of the votes is not softened, however thin it is.
constexpr double kSureShare = 0.9;

/// The sums of one row of the volume: the weight, then the value and the square or each label;
/// and for soft labels, the same again.
class Row {
 public:
  Row(const Job& job, SynthesisResult& result)
      : job_(job),
        result_(result),
        width_(job.input.target.size[0]),
        slots_(job.labels ? 1 + result.labels.size() : 3),
        sums_(width_ * slots_ * (job.soft_labels ? 2 : 1)) {}

  void clear() {
    for (std::size_t set = 0; set < sums_.size(); set += slots_ * width_) {
      for (const std::size_t slot : used_) std::fill_n(&sums_[set + slot * width_], width_, 0.0F);
    }
    used_ = {0};
  }

  void add(const Tile& tile, int y, int z) {
    const Box& box = tile.voted;
    const int first = std::max(box.origin[0], 0);
    const int count = std::min<int>(box.end(0), width_) - first;
    const float* from = tile.sums.get() + voxel_index(box.size, first - box.origin[0],
                                                      y - box.origin[1], z - box.origin[2]);
    for (std::size_t set = 0; set < sums_.size(); set += slots_ * width_) {
      for (const Channel& channel : tile.channels) {
        const std::size_t slot = channel.kind == Channel::kLabel
                                     ? 1 + label_index(result_, channel.label)
                                     : static_cast<std::size_t>(channel.kind);
        if (const auto at = std::ranges::lower_bound(used_, slot); at == used_.end() || *at != slot)
          used_.insert(at, slot);
        float* to = &sums_[set + slot * width_ + first];
        for (int x = 0; x < count; ++x) to[x] += from[x];
        from += voxel_count(box.size);
      }
    }
  }

  /// Writes the row that starts at this voxel, and counts its voxels in the mask and unmatched.
  void write(std::size_t start, std::size_t& voxels, std::size_t& unmatched) {
    const std::uint8_t* mask = job_.input.mask.data;
    for (std::size_t x = 0; x < width_; ++x) {
      const std::size_t at = start + x;
      if (mask != nullptr && mask[at] == 0) {
        write_background(at);
        continue;
      }
      ++voxels;
      if (sums_[x] < job_.least_weight) {
        result_.voxels[at] = NAN;
        ++unmatched;
      } else if (job_.labels) {
        write_label(label_votes(x), at);
      } else {
        write_value(plain_votes(x), at);
      }
    }
  }

 private:
  /// One voxel's sums, slot by slot.
  struct Votes {
    const float* first;
    std::size_t pitch;

    float sum(std::size_t slot) const { return first[slot * pitch]; }
    double share(std::size_t slot) const { return static_cast<double>(sum(slot)) / sum(0); }
  };

  std::span<const std::size_t> label_slots() const { return std::span(used_).subspan(1); }

  Votes plain_votes(std::size_t x) const { return {&sums_[x], width_}; }

  /// The softened ones, if there are such and no label is sure.
  Votes label_votes(std::size_t x) const {
    const Votes plain = plain_votes(x);
    if (!job_.soft_labels) return plain;
    for (const std::size_t slot : label_slots()) {
      if (plain.sum(slot) > 0 && plain.share(slot) >= kSureShare) return plain;
    }
    return {&sums_[slots_ * width_ + x], width_};
  }

  void write_background(std::size_t at) {
    result_.voxels[at] = job_.input.background;
    if (job_.input.want_probabilities) {
      result_.probabilities[label_index(result_, job_.input.background)][at] = 1;
    }
  }

  void write_value(Votes votes, std::size_t at) {
    const double mean = votes.share(Channel::kValue);
    result_.voxels[at] = static_cast<float>(mean);
    if (job_.input.want_uncertainty) {
      const double variance = votes.share(Channel::kSquare) - mean * mean;
      result_.uncertainty[at] = static_cast<float>(std::sqrt(std::max(variance, 0.0)));
    }
  }

  void write_label(Votes votes, std::size_t at) {
    const auto probability = [&](std::size_t slot) {
      return static_cast<float>(std::min(votes.share(slot), 1.0));
    };
    std::size_t best = label_slots().front();
    for (const std::size_t slot : label_slots()) {
      if (votes.sum(slot) > votes.sum(best)) best = slot;
      if (job_.input.want_probabilities) result_.probabilities[slot - 1][at] = probability(slot);
    }
    result_.voxels[at] = static_cast<float>(result_.labels[best - 1]);
    if (job_.input.want_uncertainty) result_.uncertainty[at] = 1 - probability(best);
  }

  const Job& job_;
  SynthesisResult& result_;
  std::size_t width_;
  std::size_t slots_;
  std::vector<float> sums_;
  /// The slots that a tile has added to, ascending. A row meets few of a parcellation's labels.
  std::vector<std::size_t> used_;
};

}  // namespace

void tally(const Job& job, std::span<const Tile> tiles, int first, int last,
           SynthesisResult& result) {
  const Extent& size = job.input.target.size;
  std::atomic<std::size_t> all_voxels = 0;
  std::atomic<std::size_t> all_unmatched = 0;
  parallel_for(last - first, [&](std::size_t slice) {
    const int z = first + static_cast<int>(slice);
    std::vector<std::vector<const Tile*>> voters(size[1]);
    for (const Tile& tile : tiles) {
      const Box box = tile.voted.clipped(size);
      if (z < box.origin[2] || z >= box.end(2)) continue;
      for (int y = box.origin[1]; y < box.end(1); ++y) voters[y].push_back(&tile);
    }
    Row row(job, result);
    std::size_t voxels = 0;
    std::size_t unmatched = 0;
    for (int y = 0; y < size[1]; ++y) {
      row.clear();
      for (const Tile* tile : voters[y]) row.add(*tile, y, z);
      row.write(voxel_index(size, 0, y, z), voxels, unmatched);
    }
    all_voxels += voxels;
    all_unmatched += unmatched;
  });
  result.summary.voxels += all_voxels;
  result.summary.unmatched += all_unmatched;
}

Tile whole_tile(const Job& job, const SynthesisResult& result) {
  const Box all{{}, job.input.target.size};
  Tile tile{all, all, {{Channel::kWeight}}};
  for (const int label : result.labels)
    tile.channels.push_back({Channel::kLabel, static_cast<float>(label)});
  if (!job.labels) tile.channels.push_back({Channel::kValue});
  if (!job.labels && job.input.want_uncertainty) tile.channels.push_back({Channel::kSquare});
  const std::size_t count = tile.channels.size() * voxel_count(all.size);
  require_memory(static_cast<double>(count * sizeof(float)), "the sums of the votes");
  tile.sums = std::make_shared<float[]>(count);
  return tile;
}

void move_sums(Tile& tile, Tile& whole) {
  const Extent& size = whole.voted.size;
  const float* from = tile.sums.get();
  for (const Channel& channel : tile.channels) {
    const auto same = std::ranges::find_if(whole.channels, [&](const Channel& other) {
      return other.kind == channel.kind && other.label == channel.label;
    });
    float* to = whole.sums.get() + (same - whole.channels.begin()) * voxel_count(size);
    for_each_voxel(tile.voted,
                   [&](int x, int y, int z) { to[voxel_index(size, x, y, z)] += *from++; });
  }
  tile.sums.reset();
}

std::size_t label_index(const SynthesisResult& result, float label) {
  const auto& labels = result.labels;
  return std::lower_bound(labels.begin(), labels.end(), static_cast<int>(label)) - labels.begin();
}

}  // namespace smalti::synthesis
