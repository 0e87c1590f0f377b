#include "workflows/demo/saliency_demo.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/execution.h"
#include "io/output_file.h"
#include "io/photo/panel_sheet.h"
#include "smalti/photo_file.h"
#include "workflows/demo/balloon_scene.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using Rgb = std::array<int, 3>;

constexpr int kPanelWidth = 360;
constexpr int kPanelHeight = 270;
constexpr int kWidth = 2 * kPanelWidth;
constexpr int kHeight = 2 * kPanelHeight;

/// colour(x, y) is in the photo's pixels, of which four make one of the panel's.
template <class Colour>
std::vector<std::uint8_t> panel(const Colour& colour) {
  std::vector<std::uint8_t> samples;
  for (int y = 0; y < kHeight; y += 2) {
    for (int x = 0; x < kWidth; x += 2) {
      const std::array<Rgb, 4> four{colour(x, y), colour(x + 1, y), colour(x, y + 1),
                                    colour(x + 1, y + 1)};
      for (int c = 0; c < 3; ++c) {
        samples.push_back((four[0][c] + four[1][c] + four[2][c] + four[3][c] + 2) / 4);
      }
    }
  }
  return samples;
}

Rgb grey(int level) { return {level, level, level}; }

Rgb blend(Rgb below, const Rgb& above, int alpha) {
  for (int c = 0; c < 3; ++c) below[c] += (above[c] - below[c]) * alpha / 255;
  return below;
}

PanelSheet steps(const Picture& photo, const SaliencyResult& result, const SaliencyDetails& details,
                 const Picture& cutout) {
  const auto rgb = [](const Picture& picture, int x, int y) {
    return Rgb{picture(x, y, 0), picture(x, y, 1), picture(x, y, 2)};
  };
  const auto label = [&](int x, int y) {
    const Rectangle& region = details.region;
    const auto scaled = [](int at, int size, int to) {
      return std::clamp((2 * at + 1) * to / (2 * size), 0, to - 1);
    };
    return details.labels(scaled(x - region.x, region.width, details.labels.width()),
                          scaled(y - region.y, region.height, details.labels.height()));
  };
  const auto outlined = [&](int x, int y) {
    const bool edge = label(x, y) != label(x + 1, y) || label(x, y) != label(x, y + 1);
    return blend(rgb(photo, x, y), grey(20), edge ? 220 : 0);
  };
  const auto on_chequers = [&](int x, int y) {
    return blend(grey((x / 20 + y / 20) % 2 == 0 ? 240 : 205), rgb(cutout, x, y), cutout(x, y, 3));
  };
  return {
      kPanelWidth,
      kPanelHeight,
      1,
      {"Photo (generated)", "Superpixels", "Control map", "Map", "Cut-out"},
      {panel([&](int x, int y) { return rgb(photo, x, y); }), panel(outlined),
       panel([&](int x, int y) { return grey(std::lround(255 * details.control[label(x, y)])); }),
       panel([&](int x, int y) { return grey(result.map(x, y)); }), panel(on_chequers)}};
}

SaliencyDemo run(const fs::path& folder, bool force, const Context& context) {
  const fs::path own = folder / "saliency";
  const fs::path photo = own / "photo.jpg";
  const fs::path truth = own / "true_mask.png";
  const SaliencyFiles files{
      .inputs = {photo},
      .outputs = {own / "map.png", own / "mask.png", own / "cutout.png", own / "crop.jpg"},
      .aspect = 1,
      .force = force};
  SaliencyDemo demo{.picture = folder / "saliency.png"};
  OutputFiles outputs(force, {});
  outputs.make_folder(own);
  for (const fs::path& path : {photo, truth, demo.picture}) outputs.declare(path);

  const BalloonScene scene = make_balloon_scene(kWidth, kHeight);
  write_photo(outputs.stage(photo), scene.photo);
  write_photo(outputs.stage(truth), scene.mask);
  outputs.commit();
  demo.report = saliency_files(files, {}, context);
  demo.scores = score_saliency_files(files.outputs.map, truth, context).scores;

  // The steps on the way are in no file.
  const Picture picture = read_picture(photo);
  const SaliencyResult result = saliency({.picture = picture, .want_details = true}, {}, context);
  if (result.details) {
    write_panel_sheet(outputs.stage(demo.picture),
                      steps(picture, result, *result.details, read_picture(files.outputs.cutout)));
  }
  outputs.commit();
  return demo;
}

}  // namespace

SaliencyDemo run_saliency_demo(const fs::path& folder, bool force, const Context& context) {
  SaliencyDemo demo;
  run_job(context, [&] { demo = run(folder, force, context); });
  return demo;
}

}  // namespace smalti
