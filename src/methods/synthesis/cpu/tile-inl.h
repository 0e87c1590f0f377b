// The sums of one tile. For each atlas and each shift along x, the atlas is laid out once; each
// column of the tile then meets every shift along y and z while its data stays in the L1 cache.
#if defined(SMALTI_SYNTHESIS_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SYNTHESIS_TILE_INL_H
#undef SMALTI_SYNTHESIS_TILE_INL_H
#else
#define SMALTI_SYNTHESIS_TILE_INL_H
#endif

#include <limits>

#include "methods/synthesis/cpu/tile_memory-inl.h"
#include "simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::synthesis::HWY_NAMESPACE {

using smalti::HWY_NAMESPACE::fast_exp2;

/// One thread's passes over a tile, with cache lines of its own. Patch is
/// SmallPatch or AnyPatch. With kFused, which takes one contrast only, each pass has its own copy
/// of the patch's code and uses a similarity while it is in a register. Otherwise a match's
/// similarities go through a buffer, which is far less code.
template <class Patch, bool kFused>
class alignas(HWY_ALIGNMENT) TileKernel : TileMemory {
 public:
  TileKernel(const Job& job, const Context& context, Patch patch)
      : TileMemory(job, patch.row()), context_(context), patch_(std::move(patch)) {}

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
  /// A constant for the small patches, as their inner loops need.
  Index plane() const { return kRows * patch_.row(); }

  /// Calls run(column) for each column, once the atlas is laid out for a run of matches: those of
  /// one atlas and one shift along x.
  template <class Run>
  HWY_INLINE void for_each_run(bool with_outputs, Run run) {
    for (std::size_t atlas = 0; atlas < job_.input.sources.size(); ++atlas) {
      read_atlas(atlas, with_outputs);
      for (int dx = 0; dx < job_.search[0]; ++dx) {
        throw_if_cancelled(context_);
        lay_out_atlas(dx, with_outputs);
        for (const Column& column : columns_) {
          if (with_outputs && job_.labels) find_labels(column);
          run(column);
        }
      }
    }
  }

  /// Gives the sink the column's similarities for one shift, summed over the contrasts.
  template <class Sink>
  HWY_INLINE void compare(const Column& column, Planes target, int depth, int dy, int dz,
                          Sink sink) {
    if constexpr (kFused) {
      patch_.compare(target, source_.from(column.y + dy, column.z + dz), depth, sink);
    } else {
      compare_contrasts(column, dy, dz);
      const Index pitch = plane();
      const float* all = similarities_.data();
      for (Index z = 0; z < depth; ++z) {
        for (Index i = 0; i < pitch; i += 2 * kLanes) {
          sink(z, i, load(all + z * pitch + i));
          sink(z, i + kLanes, load(all + z * pitch + i + kLanes));
        }
      }
    }
  }

  HWY_NOINLINE void compare_contrasts(const Column column, int dy, int dz) {
    const Index pitch = plane();
    for (std::size_t c = 0; c <= others_.size(); ++c) {
      const Block& target = c == 0 ? target_ : others_[c - 1].target;
      const Block& source = c == 0 ? source_ : others_[c - 1].source;
      float* to = c == 0 ? similarities_.data() : further_.data();
      patch_.compare(target.from(column.y, column.z), source.from(column.y + dy, column.z + dz),
                     column.depth, [=](Index z, Index i, Vector similarity) SMALTI_INLINE_LAMBDA {
                       store(similarity, to + z * pitch + i);
                     });
      if (c == 0) continue;
      float* all = similarities_.data();
      for (Index i = 0; i < column.depth * pitch; i += kLanes) add_to(load(to + i), all + i);
    }
  }

  /// For each match of a run, gives use(output, z, i, similarity) the column's similarities, and
  /// then calls after(output).
  template <class Use, class After>
  HWY_INLINE void for_each_match(const Column& column, Use use, After after) {
    if constexpr (kFused) {
      overlap_matches(column, use, after);
    } else {
      for (int dy = 0; dy < job_.search[1]; ++dy) {
        for (int dz = 0; dz < job_.search[2]; ++dz) {
          const Planes output = output_.from(column.y + dy, column.z + dz);
          compare(column, {}, column.depth, dy, dz,
                  [=](Index z, Index i, Vector similarity)
                      SMALTI_INLINE_LAMBDA { use(output, z, i, similarity); });
          after(output);
        }
      }
    }
  }

  /// A match's similarities are used while the next match's are computed: the two chains of
  /// operations together are longer than a processor can look ahead.
  template <class Use, class After>
  HWY_INLINE void overlap_matches(const Column& column, Use use, After after) {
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
            [&](Planes output) { add_to_channels(column, output); });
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
      return add_to_channels(column, output);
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

  const Context& context_;
  Patch patch_;
};

}  // namespace smalti::synthesis::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
