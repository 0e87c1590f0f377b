// The thesis's 400x300, from the host's picture to the host's map.
#include "smalti/saliency.h"

#include <fmt/format.h>

#include <functional>
#include <numeric>

#include "check.h"
#include "methods/saliency/gpu/kernels.h"
#include "saliency/pictures.h"
#include "smalti/superpixels.h"

namespace smalti::check {
namespace {

/// A disc among blotches of several sizes, which break up superpixels as a photo's detail does.
Picture cluttered(int width, int height) {
  const Picture plain = salient::scene(width, height, {0.53 * width, 0.48 * height, 0.22 * height});
  const Picture blotches = salient::noise(width, height);
  return salient::draw(width, height, 3, [&](int x, int y, int c) {
    const int light = blotches(x / 2, y / 2, 0) + blotches(x / 5, y / 5, 1);
    return plain(x, y, c) + (light + blotches(x / 23, y / 17, c) - 384) / 6;
  });
}

double map_difference(const SaliencyResult& expected, const SaliencyResult& actual) {
  return salient::mean_difference(expected.map, actual.map) / 255;
}

int label_difference(const Superpixels& expected, const Superpixels& actual) {
  const auto labels = expected.labels.samples();
  return std::inner_product(labels.begin(), labels.end(), actual.labels.samples().begin(), 0,
                            std::plus(), std::not_equal_to());
}

}  // namespace

void check_saliency(Table& table) {
  const Picture photo = table.quick() ? cluttered(120, 90) : cluttered(400, 300);
  const auto name = [](const char* what, const Picture& picture) {
    return fmt::format("{}, {}x{}", what, picture.width(), picture.height());
  };
  const auto add = [&](const char* what, const Picture& picture, const SaliencyOptions& options,
                       std::optional<double> goal = {}) {
    table.add(
        {name(what, picture), 0.01, "on average", {}, goal},
        [&](const Context& context) { return saliency({picture}, options, context); },
        map_difference);
  };
  const auto add_superpixels = [&](const Picture& picture) {
    table.add(
        {name("superpixels", picture), 0, "labels"},
        [&](const Context& context) { return superpixels(picture, {}, context); },
        label_difference);
  };
  add("saliency, published", photo, {Preset::kPaper}, 1);
  add("saliency, published nltv", photo, {Preset::kPaper, SaliencyModel::kNltv});
  add("saliency, published nll0", photo, {Preset::kPaper, SaliencyModel::kNll0});
  add("saliency, default", photo, {}, 1);
  add("saliency, 2,000 superpixels", photo, {.preset = Preset::kPaper, .superpixels = 2000});
  add_superpixels(photo);
  if (table.quick()) return;
  const Picture large = cluttered(1920, 1080);
  add("saliency, published", large, {Preset::kPaper});
  add_superpixels(large);
}

Sources saliency_sources(const gpu::Limits& limits) {
  return {{"saliency", salient::kernels_text(limits)},
          {"saliency, solver", salient::solver_text(limits, true)},
          {"saliency, large solver", salient::solver_text(limits, false)}};
}

}  // namespace smalti::check
