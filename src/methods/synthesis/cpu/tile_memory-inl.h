// One thread's buffers for a tile, and all the work on them that is the same for every patch.
#if defined(SMALTI_SYNTHESIS_TILE_MEMORY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SYNTHESIS_TILE_MEMORY_INL_H
#undef SMALTI_SYNTHESIS_TILE_MEMORY_INL_H
#else
#define SMALTI_SYNTHESIS_TILE_MEMORY_INL_H
#endif

#include "methods/synthesis/cpu/layout-inl.h"
#include "methods/synthesis/job.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::synthesis::HWY_NAMESPACE {

/// The most planes in a column.
constexpr int kColumnDepth = 8;

/// No template, and hardly inlined, so that it is compiled once for each instruction set.
class TileMemory {
 protected:
  /// A row has so many floats.
  TileMemory(const Job& job, int row) : job_(job), row_(row) {}

  struct Column {
    int y;
    int z;
    int depth;
    Index start;  ///< Of its voxels in the buffers that hold a value for each centre.
  };

  /// A further contrast.
  struct Other {
    Block target;
    Block source;
  };

  int phases() const { return row_ / kLanes; }
  Index column_plane() const { return Index{kRows} * row_; }
  Index voted_plane() const { return Index{kRows + 2 * job_.spread()[1]} * row_; }
  Index voted_planes(const Column& column) const { return column.depth + 2 * job_.spread()[2]; }
  /// Floats from one channel to the next in `sums_`.
  Index channel_pitch() const { return (kColumnDepth + 2 * job_.spread()[2]) * voted_plane(); }

  /// The tile's whole rows, with a margin along y and z, over a search window.
  Box reach(const Extent& margin, const Extent& search) const {
    return rows_.grown({0, margin[1], margin[2]}).grown(radius(search));
  }

  HWY_NOINLINE void prepare(const Tile& tile) {
    channels_ = tile.channels;
    reached_.assign(channels_.size(), 1);
    const Box& centres = tile.centres;
    const int margin = job_.patch[0] / 2;
    const int step = job_.patch[2] == 1 ? 1 : 2;  // Sums along z take two planes at a time.
    const auto whole = [](int count, int unit) { return (count + unit - 1) / unit * unit; };
    rows_ = {{centres.origin[0] - margin, centres.origin[1], centres.origin[2]},
             {row_, whole(centres.size[1], kRows), whole(centres.size[2], step)}};
    const auto read_target = [&](Block& block, const VolumeView& volume) {
      block.read(volume, reach(radius(job_.patch), {1, 1, 1}),
                 [scale = job_.scale](float v) { return v * scale; });
      block.lay_out(0, phases());
    };
    read_target(target_, job_.input.target);
    others_.resize(job_.input.more_contrasts.size());
    for (std::size_t c = 0; c < others_.size(); ++c) {
      read_target(others_[c].target, job_.input.more_contrasts[c].target);
    }

    columns_.clear();
    shares_.clear();
    const MaskView& mask = job_.input.mask;
    for (int z = 0; z < centres.size[2]; z += kColumnDepth) {
      for (int y = 0; y < centres.size[1]; y += kRows) {
        const Box box{{centres.origin[0], centres.origin[1] + y, centres.origin[2] + z},
                      {centres.size[0], std::min(kRows, centres.size[1] - y),
                       std::min(kColumnDepth, centres.size[2] - z)}};
        const Box used = mask.data == nullptr ? box : bounding_box(mask, box);
        if (used.empty()) continue;
        const int first = (used.origin[2] - centres.origin[2]) / step * step;
        const Column column{y, first, whole(used.end(2) - centres.origin[2] - first, step),
                            static_cast<Index>(shares_.size())};
        columns_.push_back(column);
        shares_.resize(shares_.size() + column.depth * column_plane());
        for_each_voxel(used, [&](int vx, int vy, int vz) {
          const Index at = (vz - centres.origin[2] - first) * column_plane() +
                           Index{vy - box.origin[1]} * row_ +
                           lane_position(vx - rows_.origin[0], phases());
          shares_[column.start + at] = mask.data == nullptr || mask(vx, vy, vz) != 0 ? 1 : 0;
        });
      }
    }
    similarities_.resize(kColumnDepth * column_plane());
    weights_.resize(similarities_.size());
    further_.resize(similarities_.size());
    sums_.assign(channels_.size() * channel_pitch(), 0);
    spread_weights_.resize(channel_pitch());
    totals_.assign(channels_.size() * voxel_count(reach(job_.spread(), {1, 1, 1}).size), 0);
  }

  HWY_NOINLINE void read_atlas(std::size_t atlas, bool with_output) {
    const SynthesisInput& input = job_.input;
    for (std::size_t c = 0; c <= others_.size(); ++c) {
      (c == 0 ? source_ : others_[c - 1].source)
          .read((c == 0 ? input.sources : input.more_contrasts[c - 1].sources)[atlas],
                reach(radius(job_.patch), job_.search), [scale = job_.scale](float v) {
                  return std::clamp(v * scale, -kLargestScaledSource, kLargestScaledSource);
                });
    }
    if (!with_output) return;
    output_.read(input.outputs[atlas], reach(job_.spread(), job_.search),
                 [](float v) { return v; });
  }

  HWY_NOINLINE void lay_out_atlas(int dx, bool with_output) {
    source_.lay_out(dx, phases());
    for (Other& other : others_) other.source.lay_out(dx, phases());
    if (with_output) output_.lay_out(dx, phases());
  }

  /// Notes which of the tile's labels the column's matches can vote for, in the atlas as it is laid
  /// out. In a parcellation most are elsewhere.
  HWY_NOINLINE void find_labels(const Column& column) {
    const Planes output = output_.from(column.y, column.z);
    const Index planes = voted_planes(column) + job_.search[2] - 1;
    const Index count = voted_plane() + Index{job_.search[1] - 1} * row_;
    for (std::size_t c = 1; c < channels_.size(); ++c) {
      const Vector label = hn::Set(kFloats, channels_[c].label);
      auto found = hn::FirstN(kFloats, 0);
      for (Index z = 0; z < planes && hn::AllFalse(kFloats, found); ++z) {
        for (Index i = 0; i < count; i += kLanes)
          found = hn::Or(found, hn::Eq(load(output.data + z * output.pitch + i), label));
      }
      reached_[c] = !hn::AllFalse(kFloats, found);
    }
  }

  bool only_values() const { return !job_.labels && channels_.size() == 2; }

  /// Adds spread_weights_, times each channel's function of the output, to sums_.
  HWY_NOINLINE void add_to_channels(const Column& column, Planes output) {
    const Index pitch = voted_plane();
    const Index planes = voted_planes(column);
    const float* weights = spread_weights_.data();
    // The default's total weights are known beforehand.
    for (std::size_t c = job_.adaptive ? 1 : 0; c < channels_.size(); ++c) {
      if (reached_[c] == 0) continue;
      float* sums = sums_.data() + c * channel_pitch();
      const auto add = [=](auto function) SMALTI_INLINE_LAMBDA {
        for (Index z = 0; z < planes; ++z) {
          HWY_UNROLL(4)
          for (Index i = 0; i < pitch; i += kLanes) {
            add_product_to(load(weights + z * pitch + i),
                           function(load(output.data + z * output.pitch + i)),
                           sums + z * pitch + i);
          }
        }
      };
      const Vector one = hn::Set(kFloats, 1.0F);
      const Vector label = hn::Set(kFloats, channels_[c].label);
      switch (channels_[c].kind) {
        case Channel::kWeight:
          add([=](Vector) SMALTI_INLINE_LAMBDA { return one; });
          break;
        case Channel::kValue:
          add([](Vector v) SMALTI_INLINE_LAMBDA { return v; });
          break;
        case Channel::kSquare:
          add([](Vector v) SMALTI_INLINE_LAMBDA { return hn::Mul(v, v); });
          break;
        case Channel::kLabel:
          add([=](Vector v)
                  SMALTI_INLINE_LAMBDA { return hn::IfThenElseZero(hn::Eq(v, label), one); });
          break;
      }
    }
  }

  /// Summing in short runs keeps a float's rounding small over hundreds of atlases.
  static void move_sums(float* run, Index count, float* total) {
    for (Index i = 0; i < count; i += kLanes) {
      add_to(load(run + i), total + i);
      store(hn::Zero(kFloats), run + i);
    }
  }

  HWY_NOINLINE void flush(const Column& column) {
    const Extent size = reach(job_.spread(), {1, 1, 1}).size;
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      if (reached_[c] == 0) continue;
      for (int z = 0; z < voted_planes(column); ++z) {
        move_sums(
            sums_.data() + c * channel_pitch() + z * voted_plane(), voted_plane(),
            totals_.data() + c * voxel_count(size) + voxel_index(size, 0, column.y, column.z + z));
      }
    }
  }

  HWY_NOINLINE void unpack(Tile& tile) const {
    const Box box = reach(job_.spread(), {1, 1, 1});
    tile.sums.reset(new float[channels_.size() * voxel_count(tile.voted.size)]);
    float* to = tile.sums.get();
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      const VolumeView totals{totals_.data() + c * voxel_count(box.size), box.size};
      for_each_voxel(tile.voted, [&](int x, int y, int z) {
        *to++ = totals(lane_position(x - box.origin[0], phases()), y - box.origin[1],
                       z - box.origin[2]);
      });
    }
  }

  const Job& job_;
  int row_;

  std::span<const Channel> channels_;
  std::vector<std::uint8_t> reached_;  // For each channel, whether the run at hand adds to it.
  Box rows_;
  std::vector<Column> columns_;
  Block target_;
  Block source_;
  Block output_;
  std::vector<Other> others_;
  // For each centre, column by column:
  Buffer gains_;
  Buffer weight_sums_;
  Buffer shares_;
  // For the column at hand:
  Buffer similarities_;
  Buffer further_;
  Buffer weights_;
  Buffer spread_weights_;
  Buffer sums_;
  // For the tile, channel by channel:
  Buffer totals_;
};

}  // namespace smalti::synthesis::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
