#include "gpu/row_bands.h"

#include <algorithm>
#include <climits>

#include "core/execution.h"
#include "core/rounding.h"

namespace smalti::gpu {
namespace {

constexpr char kPixelsText[] =
#include "pixels.cl.inc"
    ;

/// It holds a depth frame of 1080p whole, and a device keeps two such sets of buffers between jobs.
constexpr double kUsualBytes = 132e6;
/// Keeps a launch short enough for Ctrl-C and a display's watchdog.
constexpr double kWorkPerUnit = 4e9;
constexpr int kUsualLeastRows = 32;

}  // namespace

PixelTiles::PixelTiles(const Limits& limits)
    : group_size_(fit_group(limits, 256)), width_(std::min(group_size_, 32)) {}

std::size_t PixelTiles::groups(int width, int height) const {
  return static_cast<std::size_t>(divide_up(width, width_)) *
         divide_up(height, group_size_ / width_);
}

std::string PixelTiles::text() const {
  return define("GROUP_SIZE", group_size_) + define("TILE_WIDTH", width_) + kPixelsText;
}

void filter_in_bands(Device& device, const BandedJob& job, const Context& context,
                     const std::function<void(const Band&)>& filter) {
  const auto rows_in = [&](double bytes) { return bytes / job.row_bytes - 2 * job.reach; };
  if (rows_in(INT_MAX) < 1) {
    throw InputError("the picture is too wide for a GPU at this radius; use the processor");
  }
  const double most =
      std::min({std::max<double>(rows_in(kUsualBytes), kUsualLeastRows),
                rows_in(std::min(context.device_memory.value_or(1e9) * 1e6, 1.0 * INT_MAX)),
                kWorkPerUnit * device.limits().compute_units / job.row_work});
  const int bands = divide_up(job.height, static_cast<int>(std::max(most, 1.0)));

  Progress progress(context, job.stage, job.height);
  int first = 0;
  device.fit(divide_up(job.height, bands), 1, [&](int room) {
    while (first < job.height) {
      const int rows = std::min(room, job.height - first);
      const int top = std::max(first - job.reach, 0);
      filter({first, rows, room, top, std::min(first + rows + job.reach, job.height) - top,
              std::min(room + 2 * job.reach, job.height)});
      first += rows;
      progress.advance(rows);
    }
  });
}

}  // namespace smalti::gpu
