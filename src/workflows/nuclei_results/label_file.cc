#include "workflows/nuclei_results/label_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/text_file.h"
#include "methods/nuclei/scores/ellipse_pixels.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using Labels = Image<std::uint32_t>;

constexpr std::uint32_t kLargestLabel = (1 << 24) - 1;

/// With several channels, each takes a byte of the label.
template <class T, int kChannels>
void write_as(const fs::path& path, const Labels& labels) {
  Image<T> image(labels.width(), labels.height(), kChannels);
  T* sample = image.row(0);
  for (const std::uint32_t label : labels.samples()) {
    for (int c = 0; c < kChannels; ++c) *sample++ = static_cast<T>(label >> (8 * c));
  }
  write_photo(path, image);
}

template <class T>
Labels to_labels(const Image<T>& image, const fs::path& path) {
  Labels labels(image.width(), image.height());
  const int channels = image.channels();
  const T* pixel = image.row(0);
  for (std::uint32_t& label : labels.samples()) {
    const double value = pixel[0];
    if (!(value >= 0 && value <= kLargestLabel) || value != std::floor(value)) {
      fail_to_read(path, fmt::format("labels are whole numbers from 0 to {}, and it has {}",
                                     kLargestLabel, value));
    }
    label = static_cast<std::uint32_t>(value);
    if constexpr (sizeof(T) == 1) {
      if (channels >= 3) label += (pixel[1] << 8) + (pixel[2] << 16);
    } else if (channels >= 3 && (pixel[1] != pixel[0] || pixel[2] != pixel[0])) {
      fail_to_read(path, "labels of more than 8 bits are grey, and it has colours");
    }
    if (channels % 2 == 0 && pixel[channels - 1] == 0) label = 0;
    pixel += channels;
  }
  return labels;
}

/// Whether there is one label only, in more than one piece.
bool is_mask(const Labels& labels) {
  const auto all = labels.samples();
  const auto first = std::ranges::find_if(all, [](std::uint32_t label) { return label != 0; });
  const auto other = [&](std::uint32_t label) { return label != 0 && label != *first; };
  if (first == all.end() || std::ranges::any_of(all, other)) return false;
  const int width = labels.width();
  std::vector<bool> left(all.begin(), all.end());
  for (std::vector<int> stack{static_cast<int>(first - all.begin())}; !stack.empty();) {
    const int x = stack.back() % width;
    const int y = stack.back() / width;
    stack.pop_back();
    for (int j = std::max(y - 1, 0); j <= std::min(y + 1, labels.height() - 1); ++j) {
      for (int i = std::max(x - 1, 0); i <= std::min(x + 1, width - 1); ++i) {
        if (!left[j * width + i]) continue;
        left[j * width + i] = false;
        stack.push_back(j * width + i);
      }
    }
  }
  return std::find(left.begin(), left.end(), true) != left.end();
}

}  // namespace

Labels draw_labels(std::span<const Nucleus> nuclei, int width, int height) {
  Labels labels(width, height);
  std::ranges::fill(labels.samples(), 0);
  const std::vector<EllipsePixels> ellipses(nuclei.begin(), nuclei.end());
  for (std::size_t i = 0; i < ellipses.size(); ++i) {
    ellipses[i].for_each(width, height, [&](int x, int y, double level) {
      std::uint32_t& label = labels(x, y);
      if (label == 0 || level < ellipses[label - 1].level(x, y)) label = i + 1;
    });
  }
  return labels;
}

void write_labels(const fs::path& path, const Labels& labels) {
  const std::uint32_t largest = std::ranges::max(labels.samples());
  if (largest > kLargestLabel) {
    throw InputError(fmt::format("a label image holds up to {} nuclei; write a .sqlite or a .csv",
                                 kLargestLabel));
  }
  if (largest <= UINT16_MAX) return write_as<std::uint16_t, 1>(path, labels);
  if (photo_format_by_name(path) == PhotoFormat::kTiff) return write_as<float, 1>(path, labels);
  write_as<std::uint8_t, 3>(path, labels);
}

Labels read_labels(const fs::path& path) {
  if (photo_format_by_content(path) == PhotoFormat::kJpeg) {
    fail_to_read(path, "a JPEG cannot hold labels");
  }
  Labels labels = std::visit([&](const auto& image) { return to_labels(image, path); },
                             read_samples(path).samples);
  if (is_mask(labels)) {
    fail_to_read(path, "it is a mask, with one value for all nuclei; give each its own label");
  }
  return labels;
}

}  // namespace smalti
