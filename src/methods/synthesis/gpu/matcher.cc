// Matching on GPUs, in batches of tiles with the slab that they reach. The GPUs take batches in
// turn, and each has up to two, so that one travels while the other is matched.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "gpu/device.h"
#include "methods/synthesis/gpu/shape.h"
#include "methods/synthesis/job.h"

namespace smalti::synthesis {
namespace {

/// Keeps the host's copy of a batch small, and every offset within an int.
constexpr std::size_t kMostSums = std::size_t{1} << 26;
/// These keep a launch short enough for a display's watchdog, and a batch for Ctrl-C.
constexpr double kComparisonsPerUnitAndLaunch = 4e8;
constexpr std::size_t kLaunchesPerBatch = 4;
/// More would hide more of the transfers, but neighbouring slabs overlap and so send more.
constexpr std::size_t kBatchesPerGpu = 4;

/// As match.cl's Tile.
struct TileRecord {
  Extent origin;
  Extent size;
  int first_channel;
  int channels;
  int first_sum;
};

struct Batch {
  std::vector<TileRecord> tiles;
  std::vector<Channel> channels;
  std::size_t sums = 0;
  int first_slice = 0;
  std::size_t slab_voxels = 0;
  std::size_t bytes = 0;
};

/// A batch that a device has been given.
struct Flight {
  gpu::Device& device;
  Batch batch;
  gpu::Buffer target, sources, outputs, mask, records, channels, sums;
  std::vector<std::pair<gpu::Mark, std::size_t>> launches;  ///< Each with its number of tiles.
};

struct Gpu {
  explicit Gpu(const Context& context) : lease(gpu::open_device(context)) {}
  gpu::Lease lease;
  bool used = false;
};

class GpuMatcher : public Matcher {
 public:
  GpuMatcher(const Job& job, const Context& context) : job_(job) {
    // One shape for all, since the shape decides how sums round.
    for (const std::string& id : gpu::device_ids(context.device)) {
      gpu::Device& device =
          gpus_.emplace_back(Context{.device = id, .device_memory = context.device_memory})
              .lease.device;
      const gpu::Limits& own = device.limits();
      if (gpus_.size() == 1) limits_ = own;
      limits_.largest_buffer = std::min(limits_.largest_buffer, own.largest_buffer);
      limits_.local_memory = std::min(limits_.local_memory, own.local_memory);
      limits_.group_size = std::min(limits_.group_size, own.group_size);
      limits_.compute_units = std::min(limits_.compute_units, own.compute_units);
      budget_ = std::min(budget_, device.budget());
    }
    shape_ = fit_gpu_kernel(job, limits_);
    const double per_tile = static_cast<double>(voxel_count(shape_.tile_size)) *
                            static_cast<double>(voxel_count(job.search) * job.input.sources.size());
    launch_tiles_ = whole_waves(static_cast<std::size_t>(
        limits_.compute_units * std::max(4.0, kComparisonsPerUnitAndLaunch / per_tile)));
  }

  Extent tile_size() const override { return shape_.tile_size; }

  std::size_t match(std::span<Tile> tiles, Progress& progress) override {
    if (batch_tiles_ == 0) {
      batch_tiles_ = std::min(whole_waves(1 + (tiles.size() - 1) / (kBatchesPerGpu * gpus_.size())),
                              kLaunchesPerBatch * launch_tiles_);
    }
    for (;;) {
      try {
        start_batches(tiles);
        return finish_batch(tiles, progress);
      } catch (const gpu::OutOfMemory&) {
        make_room();
      }
    }
  }

  void describe(SynthesisSummary& summary) const override {
    std::vector<std::string> labels;
    double seconds = 0;
    for (const Gpu& each : gpus_) {
      if (each.used) labels.push_back(each.lease.device.label());
      seconds += each.lease.kernel_seconds();
    }
    summary.device = fmt::format("{}", fmt::join(labels, ", "));
    summary.kernel_seconds = seconds;
  }

 private:
  /// Rounds up to a multiple of the groups that run at once.
  std::size_t whole_waves(std::size_t tiles) const {
    const std::size_t wave = limits_.compute_units * shape_.groups_per_unit;
    return (tiles + wave - 1) / wave * wave;
  }

  /// At least one tile.
  Batch gather(std::span<const Tile> tiles) const {
    const Extent& size = job_.input.target.size;
    const std::size_t atlases = job_.input.sources.size();
    const auto reach = [&](const Tile& tile) {
      // A group reads as for a whole tile, however small its own is.
      const Box whole{tile.centres.origin, shape_.tile_size};
      return whole.grown(radius(job_.patch)).grown(radius(job_.search)).clipped(size);
    };
    Batch batch;
    batch.first_slice = reach(tiles[0]).origin[2];
    for (const Tile& tile : tiles.first(std::min(tiles.size(), batch_tiles_))) {
      const std::size_t slab =
          voxel_count({size[0], size[1], reach(tile).end(2) - batch.first_slice});
      const std::size_t sums = batch.sums + tile.channels.size() * voxel_count(tile.voted.size);
      const std::size_t bytes = slab + sizeof(float) * ((1 + 2 * atlases) * slab + sums) +
                                sizeof(TileRecord) * (batch.tiles.size() + 1) +
                                sizeof(Channel) * (batch.channels.size() + tile.channels.size());
      // A slab grows only while it leaves room for another, but serves all the tiles that it can.
      const bool fits = bytes <= (slab > batch.slab_voxels ? budget_ / 2 : budget_) &&
                        sizeof(float) * std::max(slab * atlases, sums) <= limits_.largest_buffer &&
                        sums <= kMostSums && slab <= INT32_MAX;
      if (!fits && !batch.tiles.empty()) break;
      if (slab > INT32_MAX) throw InputError("the volume's slices are too large for a GPU");
      batch.tiles.push_back({tile.centres.origin, tile.centres.size,
                             static_cast<int>(batch.channels.size()),
                             static_cast<int>(tile.channels.size()), static_cast<int>(batch.sums)});
      batch.channels.insert(batch.channels.end(), tile.channels.begin(), tile.channels.end());
      batch.sums = sums;
      batch.slab_voxels = slab;
      batch.bytes = bytes;
    }
    return batch;
  }

  /// Hands out the tiles after those in flight, until the GPU whose turn it is has no room.
  void start_batches(std::span<const Tile> tiles) {
    for (const Flight& flight : flights_) tiles = tiles.subspan(flight.batch.tiles.size());
    while (!tiles.empty() && flights_.size() < 2 * gpus_.size()) {
      Batch batch = gather(tiles);
      if (flights_.size() >= gpus_.size() &&
          flights_[flights_.size() - gpus_.size()].batch.bytes + batch.bytes > budget_) {
        return;
      }
      tiles = tiles.subspan(batch.tiles.size());
      Gpu& next = gpus_[turn_++ % gpus_.size()];
      next.used = true;
      flights_.push_back({next.lease.device, std::move(batch)});
      start(flights_.back());
    }
  }

  /// The batch's slab of each volume, one after another.
  template <class T>
  static gpu::Buffer upload(std::span<const BasicVolumeView<T>> volumes, const Flight& flight) {
    const Batch& batch = flight.batch;
    const std::size_t slab = batch.slab_voxels * sizeof(T);
    gpu::Buffer buffer = flight.device.allocate(volumes.size() * slab);
    for (std::size_t i = 0; i < volumes.size(); ++i) {
      flight.device.upload(
          buffer, std::span(&volumes[i](0, 0, batch.first_slice), batch.slab_voxels), i * slab);
    }
    return buffer;
  }

  void start(Flight& flight) const {
    const SynthesisInput& input = job_.input;
    const Batch& batch = flight.batch;
    gpu::Device& device = flight.device;
    const gpu::Kernel kernel =
        device.program(shape_.text).kernel("match", shape_.group_size, shape_.local_memory);
    const bool masked = input.mask.data != nullptr && job_.adaptive;
    flight.sums = device.allocate(batch.sums * sizeof(float));
    flight.target = upload<float>({&input.target, 1}, flight);
    flight.sources = upload<float>(input.sources, flight);
    flight.outputs = upload<float>(input.outputs, flight);
    if (masked) flight.mask = upload<std::uint8_t>({&input.mask, 1}, flight);
    flight.records = device.buffer_of(batch.tiles);
    flight.channels = device.buffer_of(batch.channels);

    const Extent& size = input.target.size;
    for (std::size_t first = 0; first < batch.tiles.size(); first += launch_tiles_) {
      const std::size_t count = std::min(launch_tiles_, batch.tiles.size() - first);
      const gpu::Mark mark = device.launch(
          kernel, count, flight.target, flight.sources, flight.outputs, flight.mask, flight.records,
          flight.channels, flight.sums, static_cast<int>(first), size[0], size[1], size[2],
          batch.first_slice, static_cast<int>(batch.slab_voxels),
          static_cast<int>(input.sources.size()), int{masked}, job_.scale, job_.slope, job_.floor);
      flight.launches.emplace_back(mark, count);
    }
  }

  std::size_t finish_batch(std::span<Tile> tiles, Progress& progress) {
    const Flight& flight = flights_.front();
    for (const auto& [mark, count] : flight.launches) {
      flight.device.wait(mark);
      progress.advance(count);
    }
    const std::shared_ptr<float[]> all(new float[flight.batch.sums]);
    flight.device.download(flight.sums, std::span(all.get(), flight.batch.sums));
    const std::size_t count = flight.batch.tiles.size();
    for (std::size_t i = 0; i < count; ++i) {
      tiles[i].sums = {all, all.get() + flight.batch.tiles[i].first_sum};
    }
    flights_.pop_front();
    return count;
  }

  /// Drops the batches in flight, and gives each GPU less from now on.
  void make_room() {
    std::size_t most_held = 0;
    for (std::size_t i = 0; i < flights_.size(); ++i) {
      const std::size_t earlier = i < gpus_.size() ? 0 : flights_[i - gpus_.size()].batch.bytes;
      most_held = std::max(most_held, earlier + flights_[i].batch.bytes);
    }
    // Only a lone tile is ever tried beyond the budget.
    if (most_held > budget_) {
      throw Error(
          fmt::format("the thinnest slab of this atlas needs {:.3g} MB, which {} cannot give",
                      static_cast<double>(most_held) / 1e6, flights_.back().device.label()));
    }
    budget_ = most_held / 4 * 3;
    flights_.clear();
    for (const Gpu& each : gpus_) each.lease.device.recover();
  }

  const Job& job_;
  std::deque<Gpu> gpus_;
  gpu::Limits limits_;
  GpuShape shape_;
  std::size_t budget_ = SIZE_MAX;  ///< For each GPU.
  std::size_t launch_tiles_ = 0;
  std::size_t batch_tiles_ = 0;
  std::deque<Flight> flights_;  ///< The oldest first. They hold the front of the remaining tiles.
  std::size_t turn_ = 0;
};

}  // namespace

std::unique_ptr<Matcher> gpu_matcher(const Job& job, const Context& context) {
  return std::make_unique<GpuMatcher>(job, context);
}

}  // namespace smalti::synthesis
