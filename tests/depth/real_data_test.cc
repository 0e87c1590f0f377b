// The gains on real scenes. The weights were fitted to the Middlebury ones, so those guard against
// faults, and training/depth/fit.py measures how well the fit carries over.
#include <gtest/gtest.h>

#include "depth/scenes.h"
#include "smalti/photo_file.h"
#include "support/files.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

struct Scene {
  explicit Scene(fs::path from)
      : folder(std::move(from)),
        guide(read_picture(folder / "color.png")),
        truth(read_picture(folder / "depth.png")),
        valid(read_picture(folder / "valid.png")) {}

  Picture coded(int qp) const {
    return read_picture(folder / ("depth_qp" + std::to_string(qp) + ".png"));
  }

  double error(const Picture& depth) const {
    double sum = 0;
    for (std::size_t i = 0; i < depth.samples().size(); ++i) {
      if (valid.samples()[i] == 255) sum += std::pow(depth.samples()[i] - truth.samples()[i], 2);
    }
    return sum;
  }

  double gain(const Picture& before, const Picture& after) const {
    return 10 * std::log10(error(before) / error(after));
  }

  double gain(int qp, const DepthOptions& options) const {
    const Picture depth = coded(qp);
    return gain(depth, filtered(depth, guide, options));
  }

  fs::path folder;
  Picture guide;
  Picture truth;
  Picture valid;
};

class RealDepth : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(real_data("depth"))) GTEST_SKIP() << "no real data";
    for (const auto& set : fs::directory_iterator(real_data("depth"))) {
      if (!set.path().filename().string().starts_with("middlebury")) continue;
      for (const auto& scene : fs::directory_iterator(set)) middlebury.emplace_back(scene);
    }
    ASSERT_FALSE(middlebury.empty());
  }

  template <class Gain>
  void expect_gain(double least_mean, const Gain& gain) const {
    double sum = 0;
    for (const Scene& scene : middlebury) {
      const double decibels = gain(scene);
      EXPECT_GT(decibels, 0) << scene.folder;
      sum += decibels;
    }
    EXPECT_GE(sum / static_cast<double>(middlebury.size()), least_mean);
  }

  static Scene street() { return Scene(real_data("depth/mpeg3dv/poznan_street")); }

  std::vector<Scene> middlebury;
};

TEST_F(RealDepth, GainsOnMiddlebury) {
  for (const auto& [qp, least] : {std::pair(30, 2.5), {40, 1.9}, {50, 1.2}}) {
    SCOPED_TRACE(qp);
    const auto with = [qp = qp](const DepthOptions& options) {
      return [=](const Scene& scene) { return scene.gain(qp, options); };
    };
    expect_gain(least, with({.qp = qp}));
    expect_gain(least, with({}));
    expect_gain(least + 0.4, with({.quality = DepthQuality::kHigh, .qp = qp}));
    expect_gain(0.4, with({.preset = Preset::kPaper, .qp = qp}));
  }
}

TEST_F(RealDepth, EstimatedDepthLosesNothing) {
  const Scene scene = street();
  for (const int qp : {30, 40, 50}) {
    EXPECT_GT(scene.gain(qp, {.qp = qp}), 0);
    EXPECT_GT(scene.gain(qp, {}), 0);
  }
}

TEST_F(RealDepth, CleanMapsStayAsTheyAre) {
  middlebury.push_back(street());
  for (const Scene& scene : middlebury) {
    EXPECT_TRUE(same_bits(filtered(scene.truth, scene.guide), scene.truth)) << scene.folder;
  }
}

TEST_F(RealDepth, EnlargingBeatsBilinear) {
  for (const auto& [factor, first] : {std::pair(4, 0), {4, 2}, {8, 0}, {8, 4}}) {
    expect_gain(2.6, [factor = factor, first = first](const Scene& scene) {
      const Picture small = picked(scene.truth, factor, first);
      return scene.gain(bilinear(small, factor, first, scene.guide.width(), scene.guide.height()),
                        filtered(small, scene.guide));
    });
  }
}

TEST_F(RealDepth, SensorsKeepTheirHolesUnlessFilled) {
  for (const auto& folder : fs::directory_iterator(real_data("depth/sensor16"))) {
    const auto depth =
        std::get<Image<std::uint16_t>>(read_samples(folder.path() / "depth.png").samples);
    const Picture guide = read_picture(folder.path() / "color.png");
    const auto out = filtered(depth, guide);
    EXPECT_FALSE(same_bits(out, depth));
    EXPECT_TRUE(std::ranges::equal(out.samples(), depth.samples(),
                                   [](int a, int b) { return (a == 0) == (b == 0); }));
    EXPECT_GT(std::ranges::min(filtered(depth, guide, {.fill = true}).samples()), 0);
  }
}

}  // namespace
}  // namespace smalti
