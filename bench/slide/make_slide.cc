// Writes a JPEG-tiled 40x SVS that is all tissue, with levels at 1/4 and 1/16 as Aperio's have.
//
//   bench-make-slide OUT WIDTH HEIGHT ycbcr|rgb QUALITY [PICTURE]
//
// The picture, or else generated tissue, is repeated. Its sides should be multiples of 256.
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "generated_tissue.h"
#include "slide_writer.h"
#include "smalti/photo_file.h"

int main(int argc, char** argv) try {
  using namespace smalti;
  const std::vector<std::string> arguments(argv, argv + argc);
  if (arguments.size() < 6) {
    std::fputs("usage: bench-make-slide OUT WIDTH HEIGHT ycbcr|rgb QUALITY [PICTURE]\n", stderr);
    return 2;
  }
  constexpr double kMpp = 0.25;
  const Picture picture =
      arguments.size() > 6 ? read_picture(arguments[6])
                           : generate_tissue({.width = 1024, .height = 1024, .mpp = kMpp}).picture;
  write_tiff_slide(arguments[1], picture,
                   {.width = std::stoi(arguments[2]),
                    .height = std::stoi(arguments[3]),
                    .coding = arguments[4] == "rgb" ? Coding::kJpegRgb : Coding::kJpegYcbcr,
                    .quality = std::stoi(arguments[5]),
                    .description = aperio(kMpp)});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
