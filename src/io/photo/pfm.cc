// PFM: "Pf" (grey) or "PF" (RGB), the width, the height, a number whose sign is the byte order, and
// then rows of floats from the bottom up. The size of that number is no reason to rescale them.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <locale>
#include <string>

#include "core/image_checks.h"
#include "io/file_writer.h"
#include "io/photo/formats.h"
#include "smalti/error.h"

namespace smalti::photo {
namespace {

namespace fs = std::filesystem;

struct Header {
  PhotoShape shape;
  std::endian order;
};

/// Leaves the file at its first sample.
Header read_header(std::ifstream& file, const fs::path& path) {
  std::string magic;
  std::int64_t width = 0;
  std::int64_t height = 0;
  double scale = 0;
  file.imbue(std::locale::classic());
  if (!(file >> magic >> width >> height >> scale) || scale == 0) {
    throw InputError("its PFM header is damaged");
  }
  require_image_size(width, height, "it");
  const int channels = magic == "PF" ? 3 : 1;
  const std::int64_t needed = width * height * channels * std::int64_t{sizeof(float)};
  const auto left = [&] { return static_cast<std::int64_t>(fs::file_size(path)) - file.tellg(); };
  // One blank ends the header, but some writers put " \n" or "\r\n". Samples can look like blanks.
  for (int last = file.get(); (last == ' ' || last == '\r') && left() > needed;) last = file.get();
  if (!file || left() < needed) throw InputError("the PFM is cut short");
  return {{static_cast<int>(width), static_cast<int>(height), channels, SampleType::kFloat},
          scale < 0 ? std::endian::little : std::endian::big};
}

}  // namespace

PhotoShape read_pfm_shape(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return read_header(file, path).shape;
}

Samples read_pfm(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  const Header header = read_header(file, path);
  Samples samples = allocate(header.shape);
  const ImageView<float> image = std::get<Image<float>>(samples).view();
  const std::streamsize bytes = image.stride * std::streamsize{sizeof(float)};
  for (int y = image.height - 1; y >= 0; --y) {
    char* const row = reinterpret_cast<char*>(image.row(y));
    if (!file.read(row, bytes)) throw InputError("the PFM is cut short");
    if (header.order == std::endian::native) continue;
    for (char* sample = row; sample < row + bytes; sample += 4) std::reverse(sample, sample + 4);
  }
  return samples;
}

void write_pfm(const fs::path& path, ImageView<const float> image) {
  const std::string header =
      fmt::format("P{}\n{} {}\n{}\n", image.channels == 3 ? 'F' : 'f', image.width, image.height,
                  std::endian::native == std::endian::little ? "-1.0" : "1.0");
  FileWriter file(path);
  file.write(header.data(), header.size());
  for (int y = image.height - 1; y >= 0; --y) {
    file.write(image.row(y), sizeof(float) * image.width * image.channels);
  }
  file.close();
}

}  // namespace smalti::photo
