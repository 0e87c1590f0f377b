// The bilateral and depth filters at 1080p, on discs before a tilted wall.
#include <fmt/format.h>

#include "check.h"
#include "depth/scenes.h"
#include "methods/bilateral/gpu/direct.h"
#include "methods/depth/gpu/program.h"
#include "smalti/bilateral.h"

namespace smalti::check {
namespace {

using Byte = std::uint8_t;
using Short = std::uint16_t;

constexpr auto kDifference = [](const auto& a, const auto& b) { return largest_difference(a, b); };

}  // namespace

void check_depth(Table& table) {
  const int width = table.quick() ? 96 : 1920;
  const int height = table.quick() ? 56 : 1080;
  const auto row = [&](const char* name, std::optional<double> goal = {}) {
    return Case{fmt::format("{}, {}x{}", name, width, height), 1, "level", goal};
  };
  const Picture guide = paint(width, height, in_disc);
  Gaussian gaussian;
  const auto noisy = draw<float>(width, height, [&](int x, int y) {
    return std::clamp(disc_levels(x, y) + 2 * gaussian(), 1.0, 255.0);
  });
  const Picture coded = converted<Byte>(noisy);
  const Image<Short> deep = converted<Short>(noisy, 257);
  Image<Short> sensed = converted<Short>(noisy, 20);
  for (std::size_t i = 0; i < sensed.samples().size(); i += 37) sensed.samples()[i] = 0;

  const auto depth = [&](const Case& name, const auto& map, const DepthOptions& options) {
    table.add(
        name, [&](const Context& context) { return filtered(map, guide, options, context); },
        kDifference);
  };
  depth(row("depth, default", 0.5), coded, {.qp = 40});
  depth(row("depth, quality high"), coded, {.quality = DepthQuality::kHigh, .qp = 40});
  depth(row("depth, default, 16 bits"), deep, {.qp = 40, .bits = 16});
  depth(row("depth, enlarging 4 times"), picked(coded, 4, 0), {.qp = 40});
  depth(row("depth, published"), coded, {.preset = Preset::kPaper, .qp = 40});
  depth(row("depth, sensor"), sensed, {});

  const auto smooth = [&]<class T>(const char* name, const Image<T>& image,
                                   const BilateralGuide& weights, const BilateralOptions& options) {
    table.add(
        row(name),
        [&](const Context& context) {
          Image<T> out(width, height, image.channels());
          joint_bilateral(image, weights, out.view(), options, context);
          return out;
        },
        kDifference);
  };
  smooth("bilateral, grey, radius 4", coded, coded, {});
  smooth("bilateral, RGB, radius 4", guide, guide, {});
  smooth("bilateral, RGB, radius 15", guide, guide, {.radius = 15});
  smooth("bilateral, 16 bits by Lab", deep, guide,
         {.range = Falloff::kExponential, .weights = WeightSpace::kLab});
}

Sources depth_sources(const gpu::Limits& limits) {
  using namespace bilateral_filter;
  return {{"depth", depth::gpu_text(limits)},
          {"bilateral", gpu_preparing_text(limits)},
          {"bilateral, grey", gpu_filtering_text(limits, {1, 1, true, true})},
          {"bilateral, RGB", gpu_filtering_text(limits, {3, 3, true, true})},
          {"bilateral, joint", gpu_filtering_text(limits, {3, 3, false, true})},
          {"bilateral, joint, any range", gpu_filtering_text(limits, {3, 3, false, false})}};
}

}  // namespace smalti::check
