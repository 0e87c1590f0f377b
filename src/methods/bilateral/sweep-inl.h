// The way of a float kernel down a tile. Rows are read just before their first pair is weighed and
// written just after their last, so the few in between stay in the cache, and memory is fetched
// while the kernel works.
#if defined(SMALTI_BILATERAL_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_SWEEP_INL_H
#undef SMALTI_BILATERAL_SWEEP_INL_H
#else
#define SMALTI_BILATERAL_SWEEP_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "core/execution.h"
#include "methods/bilateral/float_planes-inl.h"
#include "methods/bilateral/lookahead.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

/// Reads the image and the guide a row at a time, and clears the rest of the row.
class TileReader {
 public:
  TileReader(const DirectJob& job, const Planes& planes)
      : job_(job), planes_(planes), image_(job.images.image, planes) {
    if (!planes.layout.plain) guide_.emplace(job.images.guide, planes);
  }

  int count() const { return image_.count(); }
  /// Of the last row; null if the image has none.
  const float* alpha() const { return job_.images.image.has_alpha() ? alpha_ : nullptr; }

  /// Whether every pixel so far has had the same alpha, so that it changes nothing.
  bool is_opaque() const { return opaque_; }

  /// Returns the start of the row's left margin.
  HWY_NOINLINE float* read(int y) {
    const Layout& layout = planes_.layout;
    float* row = planes_.row(y) - planes_.left;
    if (guide_) {
      const bool converts = job_.space != WeightSpace::kRgb;
      guide_->read(y, converts ? colours_ : row, alpha_);
      if (converts) convert_colours(job_, colours_, count(), row);
    }
    image_.read(y, row + layout.values() * kPitch, alpha_);
    if (alpha() != nullptr && opaque_) {
      if (y == -planes_.radius) first_alpha_ = alpha_[0];
      opaque_ = first_alpha_ > 0 && std::isfinite(first_alpha_) &&
                std::count(alpha_, alpha_ + count(), first_alpha_) == count();
    }
    const int filled = round_up(count(), kLanes);
    for (int plane = 0; plane < layout.spare(); ++plane) {
      for (int x = plane < layout.sums() ? filled : 0; x <= filled + kLanes; x += kLanes) {
        hn::Store(hn::Zero(Floats()), Floats(), row + plane * kPitch + x);
      }
    }
    return row;
  }

 private:
  HWY_ALIGN float colours_[3 * kPitch];
  HWY_ALIGN float alpha_[kPitch];
  const DirectJob& job_;
  const Planes& planes_;
  PlaneReader image_;
  std::optional<PlaneReader> guide_;
  float first_alpha_ = 0;
  bool opaque_ = true;
};

/// Adds a row's sums to `earlier`, and leaves 0 in their place, or after the last part the total.
inline void carry_sums(const Planes& planes, int y, bool is_last, std::vector<double>& earlier) {
  const Rectangle tile = planes.tile;
  const std::size_t each = static_cast<std::size_t>(tile.width) * (planes.layout.colours + 1);
  earlier.resize(each * tile.height);
  double* total = earlier.data() + each * y;
  for (int plane = planes.layout.sums(); plane <= planes.layout.total(); ++plane) {
    for (float& sum : std::span(planes.row(y) + plane * kPitch, tile.width)) {
      *total += sum;
      sum = is_last ? static_cast<float>(*total) : 0;
      ++total;
    }
  }
}

/// Weighs every pair with a pixel in the tile, in the Kernel's blocks of kWidth by kRows. A window
/// of over kPart stops is added up in parts, with a sweep for each.
template <class Kernel>
class Sweep {
 public:
  using Stop = typename Kernel::Window::Stop;
  using Stops = std::span<const Stop>;

  /// The last two are PlaneWriter's.
  Sweep(const DirectJob& job, const Rectangle& tile, Stops stops, float centre_weight, float scale)
      : job_(job),
        stops_(stops),
        radius_(job.spatial.radius()),
        end_(round_up(tile.height + 2 * radius_, kRows) - radius_),
        planes_(Kernel::kLayout, tile, radius_, kWidth,
                has_parts() ? end_ + radius_ : round_up(2 * radius_ + kRows, kRows)),
        reader_(job, planes_),
        writer_(job.images, planes_, centre_weight, scale) {}

  const Planes& planes() const { return planes_; }
  const TileReader& reader() const { return reader_; }

  /// admit(row) gets each row as it is read, from the start of its left margin, and may end the
  /// sweep, with part of the tile written, by returning false. add(block, stops) must add a block's
  /// pairs to the sums, which start at 0. Its stops' dy count rows of the ring.
  template <class Admit, class Add>
  bool run(const Admit& admit, const Add& add) {
    const Rectangle tile = planes_.tile;
    std::vector<double> earlier;
    int unread = -radius_;
    Stops rest = stops_;
    do {
      const Stops part = rest.first(std::min(Kernel::kPart, rest.size()));
      rest = rest.subspan(part.size());
      for (int y = -radius_; y < end_; y += kRows) {
        throw_if_cancelled(job_.context);
        for (; unread < std::min(y + kRows + radius_, end_); ++unread) {
          if (!admit(reader_.read(unread))) return false;
        }
        const Stops stops = place(part, y);
        float* row = planes_.row(y);
        const bool has_tile = y + kRows > 0 && y < tile.height;
        // In the left margin, only the stops that reach the tile matter.
        for (int x = -planes_.left; x < 0; x += kWidth) {
          const auto reaches = [x](const Stop& stop) { return x + stop.dx + kWidth > 0; };
          add(Block{row, x, false},
              Stops(stops.begin(), std::ranges::partition_point(stops, reaches)));
        }
        const int finished = y - radius_;
        Lookahead lookahead(job_.images, tile, unread, finished + kRows, kRows);
        for (int x = 0; x < tile.width; x += kWidth) {
          lookahead.fetch(kWidth);
          add(Block{row, x, has_tile}, stops);
        }
        for (int i = std::max(finished, 0); i < std::min(finished + kRows, tile.height); ++i) {
          if (has_parts()) carry_sums(planes_, i, rest.empty(), earlier);
          if (rest.empty()) writer_.write(i);
        }
      }
    } while (!rest.empty());
    return true;
  }

 private:
  static constexpr int kWidth = Kernel::kWidth;
  static constexpr int kRows = Kernel::kRows;

  bool has_parts() const { return stops_.size() > Kernel::kPart; }

  /// For the blocks at y. Those above and below the tile need only the stops that fall on it.
  Stops place(Stops stops, int y) {
    const int height = planes_.tile.height;
    const int margin = y + kRows <= 0 || y >= height ? 0 : radius_;
    const int slot = planes_.slot(y);
    const bool keeps_runs = margin > 0 && y >= 0 && y + kRows <= height && !has_parts();
    placed_.resize(stops.size());
    Stop* next = placed_.data();
    for (const Stop& stop : stops) {
      if (y + stop.dy < -margin || y + stop.dy >= height + margin) continue;
      *next = stop;
      next->starts_run &= keeps_runs;
      if (slot + stop.dy < 0) next->dy += planes_.rows;
      if (slot + stop.dy >= planes_.rows) next->dy -= planes_.rows;
      ++next;
    }
    return {placed_.data(), next};
  }

  const DirectJob& job_;
  Stops stops_;
  int radius_;
  int end_;  ///< Of the rows, after the last block.
  Planes planes_;
  std::vector<Stop> placed_;
  TileReader reader_;
  PlaneWriter writer_;
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
