#include "methods/saliency/gpu/survey.h"

#include <cstring>

#include "core/execution.h"
#include "core/rounding.h"
#include "methods/saliency/gpu/kernels.h"
#include "methods/saliency/pixels/shrink.h"

namespace smalti::salient {
namespace {

/// Rounds of joining small pieces between one wait and the next. Few photos need more.
constexpr int kRounds = 4;

/// As clusters.cl's.
struct Grid {
  int width;
  int height;
  int columns;
  int rows;
  float across;
  float down;
  int reach_x;
  int reach_y;
  float weight;
};

// The sizes of the kernels' other structs.
constexpr int kCentreWords = sizeof(Centre) / sizeof(int);
constexpr int kWinningsWords = 11;
constexpr int kPieceWords = 8;
constexpr int kRegionWords = 12;

/// All that comes back but the labels: the centres, the number of superpixels (0 while small pieces
/// remain), a hash table of the pairs that touch, and pieces.cl's Regions.
class Report {
 public:
  /// It has room to describe `most` superpixels. They touch in under three times as many pairs.
  Report(int cells, int most)
      : at(cells * kCentreWords),
        slots(4 * most),
        words(at + 1 + slots + static_cast<std::size_t>(most) * kRegionWords) {}

  int count() const { return static_cast<int>(words[at]); }

  std::vector<Contact> contacts() const {
    std::vector<Contact> contacts(slots);
    std::size_t kept = 0;
    for (const std::uint32_t pair : std::span(words).subspan(at + 1, slots)) {
      contacts[kept] = {static_cast<int>(pair >> 16), static_cast<int>(pair & 0xFFFF)};
      kept += pair != 0;
    }
    contacts.resize(kept);
    return contacts;
  }

  std::vector<RegionSums> sums() const {
    std::vector<RegionSums> sums(count());
    const std::uint32_t* region = &words[at + 1 + slots];
    for (RegionSums& sum : sums) {
      const auto total = [&](std::size_t i) {
        return std::int64_t{region[2 * i + 1]} << 32 | region[2 * i];
      };
      sum = {
          .area = region[10], .x = total(3), .y = total(4), .sides = static_cast<int>(region[11])};
      for (int c = 0; c < 3; ++c) sum.colour[c] = static_cast<float>(total(c));
      region += kRegionWords;
    }
    return sums;
  }

  int at;  ///< Where the count is.
  int slots;
  std::vector<std::uint32_t> words;
};

class Surveyor {
 public:
  Surveyor(gpu::Device& device, const OpaquePicture& picture, const SeedGrid& grid,
           const gpu::Buffer& labels, const Report& report)
      : device_(device),
        kernels_(device.state<Kernels>()),
        picture_(picture),
        grid_(grid),
        width_(picture.width()),
        pixels_(width_ * picture.height()),
        groups_(divide_up(pixels_, kernels_.group_size)),
        labels_(labels),
        report_(room_for<int>(device, report.words.size())),
        lab_(room_for<int>(device, pixels_)),
        owners_(room_for<int>(device, pixels_)),
        parents_(room_for<int>(device, pixels_)),
        pieces_(room_for<int[kPieceWords]>(device, pixels_)),
        counts_(room_for<int[2]>(device, kMostCountingGroups)) {}

  void cluster(const Schedule& schedule, std::span<const Centre> centres, const Context& context) {
    const PictureView source = picture_.source();
    const Picture flattened =
        source.channels == 3 ? Picture() : shrink(picture_, width_, source.height);
    const gpu::Buffer rgb = room_for<std::uint8_t[3]>(device_, pixels_);
    device_.upload(rgb, flattened.empty() ? source : flattened);

    constexpr std::size_t kDriftBytes = 2 * sizeof(int);
    std::vector<std::byte> start(kDriftBytes);
    start.insert(start.end(), std::as_bytes(centres).begin(), std::as_bytes(centres).end());
    const gpu::Buffer state = room_for<std::byte>(device_, 2 * start.size());
    device_.upload(state, start);
    const gpu::Buffer winnings = room_for<int[kWinningsWords]>(device_, 3 * centres.size());

    const Grid grid{width_,
                    source.height,
                    grid_.columns,
                    grid_.rows,
                    static_cast<float>(1 / grid_.step_x),
                    static_cast<float>(1 / grid_.step_y),
                    schedule.reach_x,
                    schedule.reach_y,
                    schedule.spatial_weight};
    device_.launch(kernels_.convert, groups_, rgb, lab_, state, winnings, grid);
    const std::size_t across = divide_up(width_, kernels_.tile_width);
    for (int i = 0, passes = static_cast<int>(schedule.passes.size()); i < passes; ++i) {
      throw_if_cancelled(context);
      const auto [first_row, row_step] = schedule.passes[i];
      const int down = divide_up(divide_up(source.height - first_row, row_step),
                                 kernels_.group_size / kernels_.tile_width);
      device_.launch(kernels_.assign, across * down, lab_, state, winnings, labels_, report_, grid,
                     i, int{i == passes - 1}, first_row, row_step);
    }
  }

  void find_pieces() {
    device_.launch(kernels_.find_runs, groups_, lab_, labels_, owners_, parents_, pieces_, width_,
                   pixels_);
    device_.launch(kernels_.join_runs, groups_, labels_, owners_, parents_, width_, pixels_);
    merge();
  }

  /// A round that finds no small piece changes nothing.
  void join_small_pieces() {
    for (int round = 0; round < kRounds; ++round) {
      device_.launch(kernels_.choose, groups_, owners_, pieces_, width_, pixels_,
                     grid_.least_area());
      device_.launch(kernels_.join_chosen, groups_, owners_, parents_, pieces_, pixels_);
      merge();
    }
  }

  void describe(const Report& report) {
    const int stretch = divide_up(groups_, kMostCountingGroups);
    const int groups = divide_up(groups_, stretch);
    device_.launch(kernels_.count_pieces, groups, owners_, pieces_, counts_, report_, report.at,
                   static_cast<int>(report.words.size()) - report.at, pixels_, grid_.least_area(),
                   stretch);
    device_.launch(kernels_.number_pieces, groups, owners_, counts_, parents_, report_, report.at,
                   pixels_, stretch);
    device_.launch(kernels_.describe, groups_, lab_, owners_, parents_, labels_, report_, report.at,
                   report.slots, width_, pixels_);
  }

  void fetch(Report& report) { device_.download(report_, report.words); }

 private:
  /// Each of them reads what all the others counted.
  static constexpr int kMostCountingGroups = 1024;

  void merge() { device_.launch(kernels_.merge, groups_, owners_, parents_, pieces_, pixels_); }

  gpu::Device& device_;
  const Kernels& kernels_;
  const OpaquePicture& picture_;
  const SeedGrid& grid_;
  int width_;
  int pixels_;
  int groups_;  ///< For a thread a pixel.
  const gpu::Buffer& labels_;
  gpu::Buffer report_;
  gpu::Buffer lab_;
  gpu::Buffer owners_;
  gpu::Buffer parents_;
  gpu::Buffer pieces_;
  gpu::Buffer counts_;
};

}  // namespace

Survey survey_on(gpu::Device& device, const OpaquePicture& picture, const SeedGrid& grid,
                 const Clustering& clustering, std::span<Centre> centres, Wanted wanted,
                 const gpu::Buffer& labels, const Context& context) {
  const int width = picture.width();
  const int height = picture.height();
  Report report(static_cast<int>(centres.size()),
                wanted.regions ? width * height / grid.least_area() : 0);
  Surveyor surveyor(device, picture, grid, labels, report);
  surveyor.cluster(Schedule(grid, clustering), centres, context);
  surveyor.find_pieces();
  Survey survey;
  while (report.count() == 0) {
    throw_if_cancelled(context);
    surveyor.join_small_pieces();
    surveyor.describe(report);
    // While the GPU works, this costs less than a download would.
    if (wanted.pixels && survey.lab.width() == 0) survey.lab = to_lab(picture);
    surveyor.fetch(report);
  }

  std::memcpy(centres.data(), report.words.data(), centres.size_bytes());
  Segmentation& segmentation = survey.segmentation;
  segmentation.connection = {report.count(), report.contacts()};
  if (wanted.regions) survey.regions = describe(report.sums(), width, height);
  if (wanted.labels || wanted.pixels) {
    segmentation.labels = {width, height};
    device.download(labels, segmentation.labels.samples());
  }
  if (wanted.pixels) segmentation.runs = find_runs(segmentation.labels);
  return survey;
}

}  // namespace smalti::salient
