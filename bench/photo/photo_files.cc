// Usage: bench-photo PHOTO FOLDER
// Times each step from a photo's file to its map's on one thread, and the writing of PNGs beside
// libvips'. Files go into FOLDER.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/execution.h"
#include "io/photo/libvips.h"
#include "smalti/photo_file.h"
#include "smalti/saliency.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

/// The best of three, or of as many as a second allows.
void time(std::string_view name, const std::function<void()>& step, const fs::path& file = {}) {
  double best = 1e9;
  const Stopwatch total;
  for (int run = 0; run < 3 && total.seconds() < 1; ++run) {
    const Stopwatch one;
    step();
    best = std::min(best, one.seconds());
  }
  fmt::print("{:<32}{:9.2f} ms", name, 1e3 * best);
  if (!file.empty()) fmt::print("{:9} kB", fs::file_size(file) / 1000);
  fmt::print("\n");
}

void time_writing(std::string_view what, PictureView image, const fs::path& file) {
  time(
      fmt::format("write {}", what), [&] { write_photo(file, image); }, file);
  for (const int level : {1, 6}) {
    const auto write = [&] {
      photo::wrap(image).pngsave(file.c_str(), vips::VImage::option()
                                                   ->set("compression", level)
                                                   ->set("filter", VIPS_FOREIGN_PNG_FILTER_PAETH));
    };
    time(fmt::format("  libvips, Paeth, level {}", level), write, file);
  }
}

void run(const fs::path& photo, const fs::path& folder, const Context& context) {
  Picture picture;
  SaliencyResult result;
  time("read the photo", [&] { picture = read_picture(photo); });
  time("saliency", [&] { result = saliency({picture}, {}, context); });
  time_writing("the map", result.map, folder / "map.png");
}

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("Usage: bench-photo PHOTO FOLDER");
  const smalti::Context context{.threads = 1};
  smalti::run_job(context, [&] { smalti::run(argv[1], argv[2], context); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
