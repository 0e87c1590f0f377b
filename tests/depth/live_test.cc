// The filter for live frames.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "depth/reference.h"
#include "depth/scenes.h"

namespace {

std::atomic<int> allocations = 0;

void* allocate(std::size_t bytes, std::size_t alignment) {
  ++allocations;
  void* memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

// Inlined, it makes GCC warn that memory from new goes to free.
[[gnu::noinline]] void release(void* memory) { std::free(memory); }

constexpr std::size_t kUsual = alignof(std::max_align_t);

}  // namespace

// The sanitizers have their own of each form, so none may be left to call another.
void* operator new(std::size_t bytes) { return allocate(bytes, kUsual); }
void* operator new[](std::size_t bytes) { return allocate(bytes, kUsual); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return std::malloc(bytes + 1);
}
void* operator new[](std::size_t bytes, std::align_val_t to) {
  return allocate(bytes, static_cast<std::size_t>(to));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t) noexcept { release(memory); }
void operator delete[](void* memory) noexcept { release(memory); }
void operator delete[](void* memory, std::size_t) noexcept { release(memory); }
void operator delete[](void* memory, std::align_val_t) noexcept { release(memory); }

namespace smalti {
namespace {

constexpr int kWidth = 160;
constexpr int kHeight = 96;

template <class T>
void expect_no_allocation(const DepthOptions& options, const Image<T>& first,
                          const Image<T>& later) {
  const Picture guide = paint(kWidth, kHeight, in_disc);
  Image<T> out(kWidth, kHeight);
  for (const int threads : {1, 0}) {
    const int at_start = allocations;
    DepthFilter filter(options, {.threads = threads});
    filter.next<T>({first, guide}, out.view());
    const int after_first = allocations;
    filter.next<T>({later, guide}, out.view());
    filter.next<T>({later, guide, 45}, out.view());
    if (later.width() == kWidth) filter.next<T>({out, guide, 45}, out.view());
    EXPECT_EQ(allocations, after_first);
    EXPECT_GT(after_first, at_start);
  }
}

TEST(LiveDepth, AllocatesNothingAfterTheFirstFrame) {
  // The first frame needs no filtering, so it is later ones that take the longest way.
  Gaussian gaussian;
  const Picture coded =
      reference::transform_coded(draw<std::uint8_t>(kWidth, kHeight, disc_levels), 45);
  const auto sensed = draw<float>(kWidth, kHeight, [&](int x, int y) {
    return x % 9 == 0 && y < 9 ? 0 : disc_levels(x, y) + gaussian();
  });
  for (const DepthOptions& options :
       {DepthOptions{},
        {.quality = DepthQuality::kHigh, .fill = true, .temporal = true},
        {.preset = Preset::kPaper, .radius = 9}}) {
    for (const int factor : {1, 2}) {
      const auto blank = draw<float>(kWidth / factor, kHeight / factor, [](int, int) { return 0; });
      expect_no_allocation(options, converted<std::uint8_t>(blank), picked(coded, factor, 0));
      expect_no_allocation(options, blank, picked(sensed, factor, 0));
    }
  }
}

/// A person walks in front of a wall at 2 m.
class Walk {
 public:
  Walk(double distance, bool coloured) : distance_(distance), coloured_(coloured) {}

  void step() {
    left_ += 7;
    const auto person = [&](int x, int y) { return x >= left_ && x < left_ + 30 && y > 20; };
    truth =
        draw<float>(kWidth, kHeight, [&](int x, int y) { return person(x, y) ? distance_ : 2; });
    depth = draw<float>(kWidth, kHeight,
                        [&](int x, int y) { return truth(x, y) + 0.01 * gaussian_(); });
    guide = paint(kWidth, kHeight, [&](int x, int y) { return coloured_ && person(x, y); });
  }

  Rectangle just_left() const { return {left_ - 7, 21, 7, kHeight - 21}; }

  Image<float> truth;
  Image<float> depth;
  Picture guide;

 private:
  double distance_;
  bool coloured_;
  int left_ = 0;
  Gaussian gaussian_;
};

TEST(LiveDepth, SteadiesWhatIsStillAndLeavesNoTrail) {
  // Told from the wall by depth alone, and by colour when within the noise of it.
  for (const auto& [distance, coloured] : {std::pair(1.0, false), {1.9, false}, {1.985, true}}) {
    Walk walk(distance, coloured);
    DepthFilter filter({.temporal = true});
    Image<float> out(kWidth, kHeight);
    for (int frame = 0; frame < 10; ++frame) {
      walk.step();
      filter.next<float>({walk.depth, walk.guide}, out.view());
    }
    const Image<float> alone = filtered(walk.depth, walk.guide);
    const Rectangle wall{0, 0, kWidth, 15};
    EXPECT_LT(rms_difference(out, walk.truth, wall), 0.6 * rms_difference(alone, walk.truth, wall));
    EXPECT_LT(rms_difference(out, alone, walk.just_left()), 1e-4);
  }
}

TEST(LiveDepth, CodedDepthLeavesNoTrail) {
  DepthFilter filter({.qp = 40, .temporal = true});
  Picture out(kWidth, kHeight);
  for (const int shift : {0, 0, 5, 10}) {
    const auto front = [&](int x, int y) { return in_disc(x + shift, y); };
    const Picture guide = paint(kWidth, kHeight, front);
    const auto depth =
        draw<std::uint8_t>(kWidth, kHeight, [&](int x, int y) { return front(x, y) ? 90 : 0; });
    filter.next<std::uint8_t>({depth, guide}, out.view());
    EXPECT_LE(largest_difference(out, filtered(depth, guide, {.qp = 40})), 2);
  }
}

TEST(LiveDepth, OneClearlyCodedFrameVouchesForLaterOnes) {
  const Picture guide = paint(kWidth, kHeight, in_disc);
  const Picture truth = draw<std::uint8_t>(kWidth, kHeight, disc_levels);
  const Picture coded = reference::transform_coded(truth, 40);
  // Each row has moved by a different amount, and so has each column.
  const auto moved = draw<std::uint8_t>(kWidth, kHeight, [&](int x, int y) {
    return coded((x + y / 3) % kWidth, (y + x / 5) % kHeight);
  });
  DepthFilter filter;
  Picture out(kWidth, kHeight);
  const auto qp_of = [&](const Picture& depth) {
    return filter.next<std::uint8_t>({depth, guide}, out.view()).qp;
  };
  EXPECT_EQ(qp_of(moved), 0);
  EXPECT_GT(qp_of(coded), 30);
  EXPECT_GT(qp_of(moved), 25);
  EXPECT_EQ(qp_of(truth), 0);
  filter.reset();
  EXPECT_EQ(qp_of(moved), 0);
}

TEST(LiveDepth, ForgetsOnResetAndOnAChangeOfSize) {
  Walk walk(1, true);
  DepthFilter filter({.temporal = true});
  Image<float> out(kWidth, kHeight);
  const auto remembers = [&] {
    walk.step();
    filter.next<float>({walk.depth, walk.guide}, out.view());
    return !same_bits(out, filtered(walk.depth, walk.guide));
  };
  EXPECT_FALSE(remembers());
  EXPECT_TRUE(remembers());
  filter.reset();
  EXPECT_FALSE(remembers());
  filter.next<float>({picked(walk.depth, 2, 0), walk.guide}, out.view());
  EXPECT_FALSE(remembers());
}

}  // namespace
}  // namespace smalti
