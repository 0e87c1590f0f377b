#include "methods/depth/workers.h"

#include <algorithm>
#include <atomic>

#include "core/execution.h"
#include "simd/denormals.h"

namespace smalti::depth {

Workers::Workers(const Context& context) : context_(context), threads_(thread_count(context)) {}

void Workers::reserve(std::size_t scratch_bytes) {
  const std::size_t lines = scratch_bytes / sizeof(Line) + 1;
  if (lines <= lines_each_) return;
  memory_ = std::make_unique_for_overwrite<Line[]>(lines * threads_);
  lines_each_ = lines;
}

void Workers::run(const Tiling& tiling,
                  const std::function<void(const Rectangle&, Scratch)>& body) {
  reserve(tiling.scratch_bytes);
  // Tiles of equal size, so that no thread is left with a sliver.
  const int width =
      round_up(divide_up(tiling.width, divide_up(tiling.width, tiling.tile_width)), kMostLanes);
  const int height = divide_up(tiling.height, divide_up(tiling.height, tiling.tile_height));
  const int across = divide_up(tiling.width, width);
  const int count = across * divide_up(tiling.height, height);

  Progress progress(context_, "depth", count);
  std::atomic<int> next = 0;
  const auto work = [&](std::size_t worker) {
    for (int i = next++; i < count; i = next++) {
      const int x = i % across * width;
      const int y = i / across * height;
      {
        [[maybe_unused]] const FlushDenormals flush;
        body({x, y, std::min(width, tiling.width - x), std::min(height, tiling.height - y)},
             Scratch(reinterpret_cast<std::byte*>(&memory_[worker * lines_each_])));
      }
      progress.advance();
    }
  };
  // One item a thread keeps to the budget without run_job(), which allocates.
  parallel_for(std::min(threads_, count), std::cref(work));
}

}  // namespace smalti::depth
