// Writes a JPEG-tiled 40x SVS, with levels at 1/4 and 1/16 as Aperio's have.
//
//   bench-make-slide OUT WIDTH HEIGHT ycbcr|rgb QUALITY [PICTURE] [--uneven]
//
// The picture, or else generated tissue, is repeated. Its sides should be multiples of 256. It
// fills the slide or, with --uneven, a wedge at the top left and an island at the bottom right.
#include <cmath>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "generated_tissue.h"
#include "slide_writer.h"
#include "smalti/photo_file.h"

int main(int argc, char** argv) try {
  using namespace smalti;
  std::vector<std::string> arguments(argv, argv + argc);
  const bool uneven = std::erase(arguments, "--uneven") > 0;
  if (arguments.size() < 6) {
    std::fputs("usage: bench-make-slide OUT WIDTH HEIGHT ycbcr|rgb QUALITY [PICTURE] [--uneven]\n",
               stderr);
    return 2;
  }
  constexpr double kMpp = 0.25;
  const Picture picture =
      arguments.size() > 6 ? read_picture(arguments[6])
                           : generate_tissue({.width = 1024, .height = 1024, .mpp = kMpp}).picture;
  TiffRecipe recipe{.width = std::stoi(arguments[2]),
                    .height = std::stoi(arguments[3]),
                    .coding = arguments[4] == "rgb" ? Coding::kJpegRgb : Coding::kJpegYcbcr,
                    .quality = std::stoi(arguments[5]),
                    .description = aperio(kMpp)};
  // Whole tiles of the lowest level are left out, so that all levels agree.
  const auto cut_out = [&](int level, int column, int row, std::string& bytes) {
    const int across = recipe.downsamples.back() / recipe.downsamples[level];
    const auto corner = [&](int index, int side) {
      const int lowest = index / across;
      return 1.0 * lowest * recipe.downsamples.back() * recipe.tile / side;
    };
    const double x = corner(column, recipe.width);
    const double y = corner(row, recipe.height);
    if (x + 1.5 * y > 1.15 && std::hypot(x - 0.75, y - 0.8) > 0.12) bytes.clear();
  };
  if (uneven) recipe.tamper = cut_out;
  write_tiff_slide(arguments[1], picture, recipe);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
