// Whole frames on a GPU, against the processor's.
#include <gmock/gmock.h>

#include <thread>

#include "depth/reference.h"
#include "depth/scenes.h"
#include "support/devices.h"

namespace smalti {
namespace {

using Byte = std::uint8_t;
using Short = std::uint16_t;

constexpr DepthOptions kPaper{.preset = Preset::kPaper};

Picture coded_discs(int width, int height) {
  const Picture coded = reference::transform_coded(
      draw<Byte>(round_up(width, 8), round_up(height, 8), disc_levels), 45);
  return draw<Byte>(width, height, [&](int x, int y) { return coded(x, y); });
}

/// Millimetres, with noise and holes.
Image<Short> sensed_discs(int width, int height) {
  Gaussian gaussian;
  return draw<Short>(width, height, [&](int x, int y) {
    return (x + 2 * y) % 17 == 5 ? 0 : 20 * disc_levels(x, y) + 9 * gaussian();
  });
}

class DepthOnGpu : public DeviceTest {
 protected:
  template <class T>
  void expect_as_processor(const Image<T>& depth, PictureView guide, const DepthOptions& options) {
    EXPECT_LE(largest_difference(filtered(depth, guide, options, context),
                                 filtered(depth, guide, options)),
              1)
        << depth.width() << " x " << depth.height();
  }

  /// Also shows that so little memory makes bands, and that they change nothing.
  template <class T>
  void expect_as_processor_in_bands(const Image<T>& depth, PictureView guide,
                                    const DepthOptions& options, double megabytes) {
    expect_as_processor(depth, guide, options);
    Context small = context;
    small.device_memory = megabytes;
    bool was_split = false;
    small.progress = [&](std::string_view, double done) { was_split |= done > 0 && done < 1; };
    EXPECT_TRUE(same_bits(filtered(depth, guide, options, small),
                          filtered(depth, guide, options, context)));
    EXPECT_TRUE(was_split);
  }
};
SMALTI_TEST_ON(DepthOnGpu, "cuda", "opencl");

TEST_P(DepthOnGpu, TakesAnySizeAndGuide) {
  for (const auto& [width, height] : {std::pair(1, 1), {2, 2}, {3, 41}, {160, 9}, {77, 60}}) {
    const Picture guide = random_picture(width, height, 1 + width % 4, width == 77 ? 255 : 40, 1);
    const Picture depth = coded_discs(width, height);
    expect_as_processor(depth, guide, {.qp = 20 + width % 31});
    expect_as_processor(depth, guide, {.quality = DepthQuality::kHigh, .qp = 50});
    expect_as_processor(depth, guide, {.preset = Preset::kPaper, .qp = 40});
    expect_as_processor(sensed_discs(width, height), guide, {});
  }
}

// One level of 16 bits shows any difference in the networks' fixed point.
TEST_P(DepthOnGpu, TakesEveryKindOfDepthInBands) {
  const Picture guide = paint(120, 96, in_disc);
  const Picture coded = coded_discs(120, 96);
  const Image<Short> deep = converted<Short>(coded, 257);
  const Image<Short> sensed = sensed_discs(120, 96);
  expect_as_processor_in_bands(deep, guide, {.qp = 45, .bits = 16}, 0.7);
  expect_as_processor_in_bands(picked(deep, 3, 0), guide, {.qp = 45, .bits = 16}, 0.5);
  expect_as_processor_in_bands(converted<float>(coded, 3.9), guide, {.qp = 35, .bits = 10}, 0.7);
  expect_as_processor_in_bands(coded, guide, {.preset = Preset::kPaper, .qp = 50}, 0.05);
  expect_as_processor_in_bands(sensed, guide, {.fill = true}, 0.05);
  expect_as_processor_in_bands(sensed, guide, kPaper, 0.05);
  expect_as_processor_in_bands(picked(sensed, 4, 2), guide, {}, 0.5);
}

TEST_P(DepthOnGpu, TinyFramesReachEveryKernel) {
  const Picture guide = random_picture(4, 4, 3, 40, 1);
  const Picture wild = random_picture(4, 4, 1, 255, 2);
  expect_as_processor(picked(wild, 2, 0), guide, {.qp = 40});
  expect_as_processor(wild, guide, {.preset = Preset::kPaper, .qp = 40, .radius = 1});
  expect_as_processor_in_bands(random_picture(4, 12, 1, 9, 3), random_picture(4, 12, 1, 40, 3),
                               {.preset = Preset::kPaper, .qp = 40, .radius = 1}, 0.001);
}

TEST_P(DepthOnGpu, FiltersShareADeviceAndMoveBetweenThreads) {
  const Picture guide = paint(64, 48, in_disc);
  const DepthOptions options{.qp = 45, .temporal = true};
  DepthFilter first(options, context);
  DepthFilter second(options, context);
  DepthFilter processor(options);
  for (const double scale : {1.0, 1.01}) {
    Picture frame = converted<Byte>(coded_discs(64, 48), scale);
    Picture other(64, 48);
    Picture expected(64, 48);
    EXPECT_EQ(processor.next<Byte>({frame, guide}, expected.view()).device, "cpu");
    std::thread([&] { second.next<Byte>({frame, guide}, other.view()); }).join();
    const DepthSummary summary = first.next<Byte>({frame, guide}, frame.view());
    EXPECT_THAT(summary.device, testing::StartsWith(context.device + ":0 ("));
    EXPECT_GT(summary.kernel_seconds, 0);
    EXPECT_TRUE(same_bits(frame, other));
    EXPECT_LE(largest_difference(frame, expected), 1);
  }
}

}  // namespace
}  // namespace smalti
