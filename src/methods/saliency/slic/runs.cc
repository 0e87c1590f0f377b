#include "methods/saliency/slic/runs.h"

#include <algorithm>

#include "core/bands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/slic/runs.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

Runs find(ImageView<const std::int32_t> labels) {
  const int width = labels.width;
  Runs runs;
  runs.end.reserve(labels.pixels() / 4);
  runs.label.reserve(labels.pixels() / 4);
  std::vector<std::int32_t> ends(width + kLanes);
  std::vector<std::int32_t> values(width + kLanes);
  for (int y = 0; y < labels.height; ++y) {
    const std::int32_t* row = labels.row(y);
    std::size_t count = 0;
    int x = 1;
    for (; x + kLanes <= width; x += kLanes) {
      const Ints before = load(row + x - 1);
      const auto changes = hn::Ne(before, load(row + x));
      store(hn::Compress(before, changes), values.data() + count);
      store(hn::Compress(hn::Iota(kInts, x), changes), ends.data() + count);
      count += hn::CountTrue(kInts, changes);
    }
    for (; x <= width; ++x) {
      values[count] = row[x - 1];
      ends[count] = x;
      count += x == width || row[x - 1] != row[x];
    }
    runs.first.push_back(static_cast<int>(runs.end.size()));
    runs.end.insert(runs.end.end(), ends.data(), ends.data() + count);
    runs.label.insert(runs.label.end(), values.data(), values.data() + count);
  }
  runs.first.push_back(static_cast<int>(runs.end.size()));
  return runs;
}

void paint(const Runs& runs, int y, int width, std::int32_t* row) {
  int x = 0;
  for (int run = runs.first[y]; run < runs.first[y + 1]; ++run) {
    const int end = runs.end[run];
    const Ints label = all(runs.label[run]);
    if (end + 2 * kLanes > width) {
      for (; x < end; x += kLanes) hn::StoreN(label, kInts, row + x, end - x);
    }
    // These spill into the next runs, which paint over it: most runs then take no branch.
    for (; x < end; x += 2 * kLanes) {
      store(label, row + x);
      store(label, row + x + kLanes);
    }
    x = end;
  }
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(find);
HWY_EXPORT(paint);

Runs find_runs(ImageView<const std::int32_t> labels) { return HWY_DYNAMIC_DISPATCH(find)(labels); }

void paint_runs(const Runs& runs, ImageView<std::int32_t> labels) {
  for_each_band(labels.height, labels.width, [&](int first, int end) {
    for (int y = first; y < end; ++y) {
      HWY_DYNAMIC_DISPATCH(paint)(runs, y, labels.width, labels.row(y));
    }
  });
}

}  // namespace smalti::salient
#endif
