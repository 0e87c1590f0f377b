// Matching on the processor: tiles shared among threads, with the best instruction set it has.
#include <atomic>
#include <vector>

#include "methods/synthesis/job.h"
#include "simd/denormals.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/synthesis/cpu/matcher.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/synthesis/cpu/any_patch-inl.h"
#include "methods/synthesis/cpu/small_patch-inl.h"
#include "methods/synthesis/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::synthesis::HWY_NAMESPACE {
namespace {

template <class Patch, bool kFused>
class CpuMatcher : public Matcher {
 public:
  CpuMatcher(const Job& job, const Context& context, const Patch& patch)
      : width_(patch.row() - (job.patch[0] - 1)),
        kernels_(thread_count(context), TileKernel<Patch, kFused>(job, context, patch)) {}

  // Larger tiles lay out less margin for each centre, until they outgrow the L2 cache.
  Extent tile_size() const override { return {width_, 16, 2 * kColumnDepth}; }

  std::size_t match(std::span<Tile> tiles, Progress& progress) override {
    constexpr std::size_t kTilesPerThread = 64;  // Threads wait for each other once a batch.
    const std::size_t count = std::min(tiles.size(), kTilesPerThread * kernels_.size());
    std::atomic<std::size_t> next = 0;
    parallel_for(std::min(count, kernels_.size()), [&](std::size_t worker) {
      for (std::size_t i = next++; i < count; i = next++) {
        {
          [[maybe_unused]] const FlushDenormals flush;
          kernels_[worker](tiles[i]);
        }
        progress.advance();
      }
    });
    return count;
  }

  void describe(SynthesisSummary& summary) const override {
    summary.device = std::string("cpu (") + hwy::TargetName(HWY_TARGET) + ")";
  }

 private:
  int width_;
  std::vector<TileKernel<Patch, kFused>> kernels_;  // One for each thread.
};

template <bool kFused, class Patch>
std::unique_ptr<Matcher> with_patch(const Job& job, const Context& context, const Patch& patch) {
  return std::make_unique<CpuMatcher<Patch, kFused>>(job, context, patch);
}

}  // namespace

std::unique_ptr<Matcher> make_matcher(const Job& job, const Context& context) {
  const bool one_contrast = job.input.more_contrasts.empty();
  if (job.patch == Extent{3, 3, 3}) {
    return one_contrast ? with_patch<true>(job, context, SmallPatch<3>())
                        : with_patch<false>(job, context, SmallPatch<3>());
  }
  if (job.patch == Extent{3, 3, 1} && one_contrast)
    return with_patch<true>(job, context, SmallPatch<1>());
  return with_patch<false>(job, context, AnyPatch(job.patch, kColumnDepth));
}

}  // namespace smalti::synthesis::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::synthesis {

HWY_EXPORT(make_matcher);

std::unique_ptr<Matcher> cpu_matcher(const Job& job, const Context& context) {
  return HWY_DYNAMIC_DISPATCH(make_matcher)(job, context);
}

}  // namespace smalti::synthesis
#endif
