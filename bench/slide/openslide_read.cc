// The peer: reads a slide's full resolution through OpenSlide, and does nothing with it.
//
//   bench-openslide SLIDE SIDE
//
// It asks for squares of SIDE pixels. With a multiple of the tiles' side, each is decoded once.
#include <openslide.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

int main(int argc, char** argv) {
  const std::int64_t side = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
  openslide_t* const slide = side > 0 ? openslide_open(argv[1]) : nullptr;
  if (slide == nullptr) {
    std::fputs("usage: bench-openslide SLIDE SIDE\n", stderr);
    return 2;
  }
  std::int64_t width = 0;
  std::int64_t height = 0;
  openslide_get_level0_dimensions(slide, &width, &height);
  std::vector<std::uint32_t> pixels(side * side);
  for (std::int64_t y = 0; y < height; y += side) {
    for (std::int64_t x = 0; x < width; x += side) {
      openslide_read_region(slide, pixels.data(), x, y, 0, std::min(side, width - x),
                            std::min(side, height - y));
    }
  }
  const char* const error = openslide_get_error(slide);
  if (error != nullptr) std::fprintf(stderr, "%s\n", error);
  openslide_close(slide);
  return error != nullptr ? 1 : 0;
}
