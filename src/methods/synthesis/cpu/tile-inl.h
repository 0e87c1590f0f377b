// The sums of one tile. For each atlas and each shift along x, the atlas is laid out once; each
// column of the tile then meets every shift along y and z while its data stays in the L1 cache.
#if defined(SMALTI_SYNTHESIS_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SYNTHESIS_TILE_INL_H
#undef SMALTI_SYNTHESIS_TILE_INL_H
#else
#define SMALTI_SYNTHESIS_TILE_INL_H
#endif

#include <limits>

#include "methods/synthesis/cpu/layout-inl.h"
#include "methods/synthesis/job.h"
#include "simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::synthesis::HWY_NAMESPACE {

using smalti::HWY_NAMESPACE::fast_exp2;

/// The most planes in a column.
constexpr int kColumnDepth = 8;

/// One thread's working memory and the passes over it. Patch is SmallPatch or AnyPatch. Several
/// contrasts get code of their own: a test for them in the inner loops slows one by a third.
template <class Patch, bool kSeveralContrasts>
class TileKernel {
 public:
  TileKernel(const Job& job, const Context& context, Patch patch)
      : job_(job), context_(context), patch_(std::move(patch)) {}

  void operator()(Tile& tile) {
    prepare(tile);
    if (job_.adaptive) {
      match_adaptively();
    } else {
      match_as_published();
    }
    unpack(tile);
  }

 private:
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

  int phases() const { return patch_.row() / kLanes; }
  Index plane() const { return kRows * patch_.row(); }
  Index voted_plane() const { return (kRows + 2 * job_.spread()[1]) * patch_.row(); }
  Index voted_planes(const Column& column) const { return column.depth + 2 * job_.spread()[2]; }
  /// Floats from one channel to the next in `sums_`.
  Index channel_pitch() const { return (kColumnDepth + 2 * job_.spread()[2]) * voted_plane(); }

  /// The tile's whole rows, with a margin along y and z, over a search window.
  Box reach(const Extent& margin, const Extent& search) const {
    return rows_.grown({0, margin[1], margin[2]}).grown(radius(search));
  }

  HWY_NOINLINE void read_source(Block& block, const VolumeView& volume) {
    block.read(volume, reach(radius(job_.patch), job_.search), [scale = job_.scale](float v) {
      return std::clamp(v * scale, -kLargestScaledSource, kLargestScaledSource);
    });
  }

  void prepare(const Tile& tile) {
    channels_ = tile.channels;
    const Box& centres = tile.centres;
    const int margin = job_.patch[0] / 2;
    rows_ = {{centres.origin[0] - margin, centres.origin[1], centres.origin[2]},
             {patch_.row(), (centres.size[1] + kRows - 1) / kRows * kRows,
              (centres.size[2] + 1) / 2 * 2}};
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
        const int first = (used.origin[2] - centres.origin[2]) / 2 * 2;
        const Column column{y, first, (used.end(2) - centres.origin[2] - first + 1) / 2 * 2,
                            static_cast<Index>(shares_.size())};
        columns_.push_back(column);
        shares_.resize(shares_.size() + column.depth * plane());
        for_each_voxel(used, [&](int vx, int vy, int vz) {
          const Index at = (vz - centres.origin[2] - first) * plane() +
                           (vy - box.origin[1]) * patch_.row() +
                           lane_position(vx - rows_.origin[0], phases());
          shares_[column.start + at] = mask.data == nullptr || mask(vx, vy, vz) != 0 ? 1 : 0;
        });
      }
    }
    similarities_.resize(kColumnDepth * plane());
    weights_.resize(similarities_.size());
    joint_.resize(similarities_.size());
    sums_.assign(channels_.size() * channel_pitch(), 0);
    spread_weights_.resize(channel_pitch());
    totals_.assign(channels_.size() * voxel_count(reach(job_.spread(), {1, 1, 1}).size), 0);
  }

  /// Calls run(column) for each column, once the atlas is laid out for a run of matches: those of
  /// one atlas and one shift along x.
  template <class Run>
  HWY_INLINE void for_each_run(bool with_outputs, Run run) {
    const SynthesisInput& input = job_.input;
    for (std::size_t atlas = 0; atlas < input.sources.size(); ++atlas) {
      read_source(source_, input.sources[atlas]);
      for (std::size_t c = 0; c < others_.size(); ++c) {
        read_source(others_[c].source, input.more_contrasts[c].sources[atlas]);
      }
      if (with_outputs) {
        output_.read(input.outputs[atlas], reach(job_.spread(), job_.search),
                     [](float v) { return v; });
      }
      for (int dx = 0; dx < job_.search[0]; ++dx) {
        throw_if_cancelled(context_);
        source_.lay_out(dx, phases());
        if constexpr (kSeveralContrasts) {
          for (Other& other : others_) other.source.lay_out(dx, phases());
        }
        if (with_outputs) output_.lay_out(dx, phases());
        for (const Column& column : columns_) run(column);
      }
    }
  }

  /// Gives the sink the column's similarities for one shift, summed over the contrasts.
  template <class Sink>
  HWY_INLINE void compare(const Column& column, Planes target, int depth, int dy, int dz,
                          Sink sink) {
    if constexpr (kSeveralContrasts) {
      compare_jointly(column, dy, dz);
      const Index pitch = plane();
      const float* joint = joint_.data();
      for (Index z = 0; z < depth; ++z) {
        for (Index i = 0; i < pitch; i += kLanes) sink(z, i, load(joint + z * pitch + i));
      }
    } else {
      patch_.compare(target, source_.from(column.y + dy, column.z + dz), depth, sink);
    }
  }

  HWY_NOINLINE void compare_jointly(const Column column, int dy, int dz) {
    const Index pitch = plane();
    float* joint = joint_.data();
    std::fill_n(joint, column.depth * pitch, 0.0F);
    for (std::size_t c = 0; c <= others_.size(); ++c) {
      const Block& target = c == 0 ? target_ : others_[c - 1].target;
      const Block& source = c == 0 ? source_ : others_[c - 1].source;
      patch_.compare(target.from(column.y, column.z), source.from(column.y + dy, column.z + dz),
                     column.depth, [=](Index z, Index i, Vector similarity) SMALTI_INLINE_LAMBDA {
                       add_to(similarity, joint + z * pitch + i);
                     });
    }
  }

  /// For each match of a run, gives use(output, z, i, similarity) the column's similarities, and
  /// then calls after(output). A match's similarities are used while the next match's are computed:
  /// the two chains of operations together are longer than a processor can look ahead.
  template <class Use, class After>
  HWY_INLINE void for_each_match(const Column& column, Use use, After after) {
    const Planes target = target_.from(column.y, column.z);
    const Index pitch = plane();
    const int depth = column.depth;
    float* waiting = similarities_.data();
    compare(column, target, depth, 0, 0, [=](Index z, Index i, Vector next) SMALTI_INLINE_LAMBDA {
      store(next, waiting + z * pitch + i);
    });
    Planes output = output_.from(column.y, column.z);
    for (int dy = 0; dy < job_.search[1]; ++dy) {
      for (int dz = dy == 0 ? 1 : 0; dz < job_.search[2]; ++dz) {
        compare(column, target, depth, dy, dz,
                [=](Index z, Index i, Vector next) SMALTI_INLINE_LAMBDA {
                  const Vector similarity = load(waiting + z * pitch + i);
                  store(next, waiting + z * pitch + i);
                  use(output, z, i, similarity);
                });
        after(output);
        output = output_.from(column.y + dy, column.z + dz);
      }
    }
    for (Index z = 0; z < depth; ++z) {
      for (Index i = 0; i < pitch; i += kLanes) use(output, z, i, load(waiting + z * pitch + i));
    }
    after(output);
  }

  HWY_NOINLINE void match_as_published() {
    const Index pitch = plane();
    float* weights = only_values() ? sums_.data() : spread_weights_.data();
    float* values = sums_.data() + channel_pitch();
    for_each_run(true, [&](const Column& column) SMALTI_INLINE_LAMBDA {
      if (only_values()) {
        for_each_match(
            column,
            [=](Planes output, Index z, Index i, Vector similarity) SMALTI_INLINE_LAMBDA {
              const Vector weight = fast_exp2(similarity);
              add_to(weight, weights + z * pitch + i);
              add_product_to(weight, load(output.data + z * output.pitch + i),
                             values + z * pitch + i);
            },
            [](Planes) {});
      } else {
        for_each_match(
            column,
            [=](Planes, Index z, Index i, Vector similarity)
                SMALTI_INLINE_LAMBDA { store(fast_exp2(similarity), weights + z * pitch + i); },
            [&](Planes output) { add_to_channels(0, column, output); });
      }
      flush(column);
    });
  }

  void match_adaptively() {
    // Each centre's weights will sum to 1, so a voxel's total weight is the number of centres
    // whose patch covers it. Where there is one label, that is the label's sum too.
    const bool one_label = job_.labels && channels_.size() == 2;
    for (const Column& column : columns_) {
      spread(shares_.data() + column.start, column, sums_.data());
      if (one_label) spread(shares_.data() + column.start, column, sums_.data() + channel_pitch());
      flush(column);
    }
    if (one_label) return;
    find_gains();
    find_shares();
    cast_votes();
  }

  /// gains_: what a centre's similarities are multiplied by, given its best.
  HWY_NOINLINE void find_gains() {
    gains_.assign(shares_.size(), -std::numeric_limits<float>::max());
    const Index pitch = plane();
    for_each_run(false, [&](const Column column) SMALTI_INLINE_LAMBDA {
      const Planes target = target_.from(column.y, column.z);
      float* best = gains_.data() + column.start;
      for (int dy = 0; dy < job_.search[1]; ++dy) {
        for (int dz = 0; dz < job_.search[2]; ++dz) {
          compare(column, target, column.depth, dy, dz,
                  [=](Index z, Index i, Vector similarity) SMALTI_INLINE_LAMBDA {
                    float* at = best + z * pitch + i;
                    store(hn::Max(similarity, load(at)), at);
                  });
        }
      }
    });
    for (float& gain : gains_) gain = 1 / (job_.floor - job_.slope * gain);
  }

  /// shares_: from 1 at each centre to one over the sum of its weights.
  HWY_NOINLINE void find_shares() {
    weight_sums_.assign(shares_.size(), 0);
    std::fill(weights_.begin(), weights_.end(), 0.0F);
    float* run = weights_.data();
    const Index pitch = plane();
    for_each_run(false, [&](const Column& column) SMALTI_INLINE_LAMBDA {
      const float* gains = gains_.data() + column.start;
      for_each_match(
          column,
          [=](Planes, Index z, Index i, Vector similarity) SMALTI_INLINE_LAMBDA {
            const Index at = z * pitch + i;
            add_to(fast_exp2(hn::Mul(similarity, load(gains + at))), run + at);
          },
          [](Planes) {});
      move_sums(run, column.depth * pitch, weight_sums_.data() + column.start);
    });
    for (std::size_t i = 0; i < shares_.size(); ++i) shares_[i] /= weight_sums_[i];
  }

  HWY_NOINLINE void cast_votes() {
    float* weights = weights_.data();
    const Index pitch = plane();
    for_each_run(true, [&](const Column& column) SMALTI_INLINE_LAMBDA {
      const float* gains = gains_.data() + column.start;
      const float* shares = shares_.data() + column.start;
      for_each_match(
          column,
          [=](Planes, Index z, Index i, Vector similarity) SMALTI_INLINE_LAMBDA {
            const Index at = z * pitch + i;
            const Vector weight = fast_exp2(hn::Mul(similarity, load(gains + at)));
            store(hn::Mul(weight, load(shares + at)), weights + at);
          },
          [&](Planes output) { vote_with_patches(column, output); });
      flush(column);
    });
  }

  HWY_NOINLINE void vote_with_patches(const Column& column, Planes output) {
    if (!only_values()) {
      spread(weights_.data(), column, spread_weights_.data());
      return add_to_channels(1, column, output);
    }
    float* values = sums_.data() + channel_pitch();
    const Index pitch = voted_plane();
    patch_.spread(
        weights_.data(), column.depth, [=](Index z, Index i, Vector sum) SMALTI_INLINE_LAMBDA {
          add_product_to(sum, load(output.data + z * output.pitch + i), values + z * pitch + i);
        });
  }

  HWY_NOINLINE void spread(const float* weights, const Column& column, float* to) {
    const Index pitch = voted_plane();
    patch_.spread(weights, column.depth, [=](Index z, Index i, Vector sum) SMALTI_INLINE_LAMBDA {
      store(sum, to + z * pitch + i);
    });
  }

  bool only_values() const { return !job_.labels && channels_.size() == 2; }

  /// Adds spread_weights_, times each channel's function of the output, to sums_.
  HWY_NOINLINE void add_to_channels(std::size_t first, const Column& column, Planes output) {
    const Index pitch = voted_plane();
    const Index planes = voted_planes(column);
    const float* weights = spread_weights_.data();
    for (std::size_t c = first; c < channels_.size(); ++c) {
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

  void flush(const Column& column) {
    const Extent size = reach(job_.spread(), {1, 1, 1}).size;
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      for (int z = 0; z < voted_planes(column); ++z) {
        move_sums(
            sums_.data() + c * channel_pitch() + z * voted_plane(), voted_plane(),
            totals_.data() + c * voxel_count(size) + voxel_index(size, 0, column.y, column.z + z));
      }
    }
  }

  void unpack(Tile& tile) const {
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
  const Context& context_;
  Patch patch_;

  std::span<const Channel> channels_;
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
  Buffer joint_;
  Buffer weights_;
  Buffer spread_weights_;
  Buffer sums_;
  // For the tile, channel by channel:
  Buffer totals_;
};

}  // namespace smalti::synthesis::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
