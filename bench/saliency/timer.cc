// Times the C++ API on one thread, for saliency_speed.py.
//
// Usage: bench-saliency WIDTH HEIGHT [avx2] < raw RGB pictures
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "core/execution.h"
#include "smalti/saliency.h"
#include "smalti/superpixels.h"

int main(int argc, char** argv) try {
  using namespace smalti;
  if (argc < 3) throw std::invalid_argument("usage: bench-saliency WIDTH HEIGHT [avx2] < RGB");
  if (argc > 3) hwy::DisableTargets(HWY_AVX2 - 1);
  std::vector<Picture> pictures;
  for (;;) {
    Picture picture(std::stoi(argv[1]), std::stoi(argv[2]), 3);
    if (std::fread(picture.row(0), picture.samples().size(), 1, stdin) != 1) break;
    pictures.push_back(std::move(picture));
  }
  const Context context{.threads = 1};
  const auto report = [&](const char* name, const std::function<void(PictureView)>& job) {
    double best = 1e9;
    for (int round = 0; round < 3; ++round) {
      const Stopwatch watch;
      for (const Picture& picture : pictures) job(picture);
      best = std::min(best, watch.seconds());
    }
    fmt::print("{} {}\n", name, 1000 * best / static_cast<double>(pictures.size()));
  };
  report("default", [&](PictureView picture) { saliency({picture}, {}, context); });
  report("paper", [&](PictureView picture) { saliency({picture}, {Preset::kPaper}, context); });
  report("superpixels", [&](PictureView picture) { superpixels(picture, {}, context); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
