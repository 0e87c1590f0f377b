#include "workflows/demo/depth_demo.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/execution.h"
#include "io/output_file.h"
#include "io/photo/panel_sheet.h"
#include "smalti/filter_files.h"
#include "workflows/demo/depth_scene.h"
#include "workflows/depth/samples.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using namespace depth_demo;

constexpr int kWidth = 320;
constexpr int kHeight = 192;
constexpr int kQp = 42;
constexpr int kShrink = 8;
constexpr double kNoise = 14;

/// A file's samples in one channel of floats, with each pixel repeated up to the scene's size.
Image<float> read_values(const fs::path& path) {
  Image<float> floats;
  const ImageView<float> stored = filter_files::to_floats(read_samples(path).samples, floats);
  Image<float> values(kWidth * stored.channels, kHeight);
  const int factor = kWidth / stored.width;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < values.width(); ++x) values(x, y) = stored.row(y / factor)[x / factor];
  }
  return values;
}

/// Blue for far and yellow for near, lit as a relief so that small errors show. Holes are black.
std::vector<std::uint8_t> depth_panel(const Image<float>& depth, bool sensor) {
  constexpr std::array<std::array<double, 3>, 5> kRamp{
      {{50, 60, 130}, {45, 140, 175}, {95, 195, 140}, {240, 215, 90}, {250, 140, 70}}};
  const auto level = [&](int x, int y) {
    const double value = depth(std::max(x, 0), std::max(y, 0));
    return sensor && value > 0 ? level_at(value / 1000) : value;
  };
  std::vector<std::uint8_t> pixels;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const double position = std::clamp(level(x, y) / 255, 0.0, 0.999) * (kRamp.size() - 1);
      const auto stop = static_cast<std::size_t>(position);
      const double light = 0.9 + 0.35 * std::tanh((level(x, y) - level(x - 1, y - 1)) / 14);
      for (int c = 0; c < 3; ++c) {
        const double colour = std::lerp(kRamp[stop][c], kRamp[stop + 1][c], position - stop);
        pixels.push_back(sensor && depth(x, y) == 0
                             ? 0
                             : static_cast<std::uint8_t>(std::min(colour * light, 255.0)));
      }
    }
  }
  return pixels;
}

std::vector<std::uint8_t> colour_panel(const Image<float>& values) {
  return {values.samples().begin(), values.samples().end()};
}

class Demo {
 public:
  Demo(const fs::path& folder, bool force, const Context& context)
      : folder_(folder / "depth"), force_(force), context_(context), picture_(force, {}) {
    demo_.picture = folder / "depth.png";
    picture_.make_folder(folder_);
    picture_.declare(demo_.picture);
  }

  DepthDemo run() {
    write_inputs();
    add_depth("coded", fmt::format("depth compressed at QP {}", kQp), "levels", {.qp = kQp});
    add_depth("sensor", "a sensor's noise and holes", "millimetres",
              {.depth_scale = 1000, .fill = true});
    add_depth("enlarged", fmt::format("depth enlarged {} times", kShrink), "levels", {});
    const BilateralOptions options{.radius = 5, .sigma_space = 2.5, .sigma_range = 4 * kNoise};
    add_case({"bilateral", "a noisy picture, its own guide"}, "bilateral", "colour",
             bilateral_files(files_of("bilateral"), options, context_));
    write_panel_sheet(picture_.stage(demo_.picture), sheet_);
    picture_.commit();
    return demo_;
  }

 private:
  fs::path input(const std::string& name) const { return folder_ / (name + ".png"); }
  fs::path result(const std::string& name) const { return input(name + "_result"); }

  FilterFiles files_of(const std::string& name) const {
    FilterFiles files;
    files.input = input(name);
    files.output = result(name);
    files.force = force_;
    return files;
  }

  void write_inputs() {
    const Scene scene = make_scene(kWidth, kHeight);
    OutputFiles files(force_, {});
    const auto write = [&](const std::string& name, const auto& image) {
      files.declare(input(name));
      write_photo(files.stage(input(name)), image.view());
    };
    write("colour", scene.colour);
    write("levels", scene.levels);
    write("millimetres", scene.millimetres);
    write("coded", compress(scene.levels, kQp));
    write("sensor", sense(scene.millimetres));
    write("enlarged", shrink(scene.levels, kShrink));
    write("bilateral", add_noise(scene.colour, kNoise));
    files.commit();
  }

  void add_depth(const std::string& name, const std::string& description, const std::string& truth,
                 const DepthOptions& options) {
    DepthFiles files{files_of(name)};
    files.guide = input("colour");
    add_case({name, description}, "colour", truth, filter_depth_files(files, options, context_));
  }

  void add_case(DepthDemo::Case outcome, const std::string& guide, const std::string& truth,
                const FilterReport& report) {
    const std::array images{read_values(input(outcome.name)), read_values(result(outcome.name)),
                            read_values(input(truth))};
    const bool sensor = truth == "millimetres";
    Picture had_reading(images[0].width(), kHeight);
    std::ranges::transform(images[0].samples(), had_reading.samples().begin(),
                           [&](float value) { return !sensor || value > 0; });
    const auto psnr = [&](const Image<float>& values) {
      return score_depth({values, images[2], sensor ? 0 : 8, had_reading}, {}, context_)
          .psnr.value_or(0);
    };
    outcome.psnr_before = psnr(images[0]);
    outcome.psnr_after = psnr(images[1]);
    outcome.filter_seconds = report.filter_seconds;
    demo_.cases.push_back(outcome);
    sheet_.panels.push_back(colour_panel(read_values(input(guide))));
    for (const Image<float>& image : images) {
      sheet_.panels.push_back(truth == "colour" ? colour_panel(image) : depth_panel(image, sensor));
    }
  }

  fs::path folder_;
  bool force_;
  const Context& context_;
  OutputFiles picture_;
  PanelSheet sheet_{kWidth, kHeight, 1, {"Guide (generated)", "Input", "Result", "Truth"}};
  DepthDemo demo_;
};

}  // namespace

DepthDemo run_depth_demo(const fs::path& folder, bool force, const Context& context) {
  DepthDemo demo;
  run_job(context, [&] { demo = Demo(folder, force, context).run(); });
  return demo;
}

}  // namespace smalti
