// Matching on a GPU: as many tiles at a time as fit its memory, with the slab that they reach.
#include <fmt/format.h>

#include <algorithm>

#include "gpu/device.h"
#include "methods/synthesis/gpu/shape.h"
#include "methods/synthesis/job.h"

namespace smalti::synthesis {
namespace {

/// Keeps the host's copy of a batch small, and every offset within an int.
constexpr std::size_t kMostSums = std::size_t{1} << 26;
/// Keeps a launch short enough for progress, Ctrl-C and a display's watchdog.
constexpr double kComparisonsPerUnitAndLaunch = 4e8;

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
};

class GpuMatcher : public Matcher {
 public:
  GpuMatcher(const Job& job, const Context& context)
      : job_(job),
        lease_(gpu::open_device(context)),
        device_(lease_.device),
        limits_(device_.limits()),
        shape_(fit_gpu_kernel(job, limits_)),
        kernel_(
            device_.program(shape_.text).kernel("match", shape_.group_size, shape_.local_memory)),
        budget_(device_.budget()) {}

  Extent tile_size() const override { return shape_.tile_size; }

  std::size_t match(std::span<Tile> tiles, Progress& progress) override {
    for (;;) {
      const Batch batch = gather(tiles);
      try {
        run(batch, tiles, progress);
        return batch.tiles.size();
      } catch (const gpu::OutOfMemory&) {
        budget_ = bytes(batch.slab_voxels, batch.sums) / 2;
      }
    }
  }

  void describe(SynthesisSummary& summary) const override {
    summary.device = device_.label();
    summary.kernel_seconds = lease_.kernel_seconds();
  }

 private:
  std::size_t bytes(std::size_t slab_voxels, std::size_t sums) const {
    return slab_voxels + sizeof(float) * ((1 + 2 * job_.input.sources.size()) * slab_voxels + sums);
  }

  Batch gather(std::span<const Tile> tiles) const {
    const Extent& size = job_.input.target.size;
    const auto reach = [&](const Tile& tile) {
      // A group reads as for a whole tile, however small its own is.
      const Box whole{tile.centres.origin, shape_.tile_size};
      return whole.grown(radius(job_.patch)).grown(radius(job_.search)).clipped(size);
    };
    Batch batch;
    batch.first_slice = reach(tiles[0]).origin[2];
    for (const Tile& tile : tiles) {
      const std::size_t slab =
          voxel_count({size[0], size[1], reach(tile).end(2) - batch.first_slice});
      const std::size_t sums = batch.sums + tile.channels.size() * voxel_count(tile.voted.size);
      const std::size_t largest = sizeof(float) * std::max(slab * job_.input.sources.size(), sums);
      if (bytes(slab, sums) > budget_ || largest > limits_.largest_buffer || sums > kMostSums ||
          slab > INT32_MAX) {
        if (!batch.tiles.empty()) break;
        throw Error(
            fmt::format("the thinnest slab of this atlas needs {:.3g} MB, which {} cannot give",
                        static_cast<double>(bytes(slab, sums)) / 1e6, device_.label()));
      }
      batch.tiles.push_back({tile.centres.origin, tile.centres.size,
                             static_cast<int>(batch.channels.size()),
                             static_cast<int>(tile.channels.size()), static_cast<int>(batch.sums)});
      batch.channels.insert(batch.channels.end(), tile.channels.begin(), tile.channels.end());
      batch.sums = sums;
      batch.slab_voxels = slab;
    }
    return batch;
  }

  /// The batch's slab of each volume, one after another.
  template <class T>
  gpu::Buffer upload(std::span<const BasicVolumeView<T>> volumes, const Batch& batch) {
    const std::size_t slab = batch.slab_voxels * sizeof(T);
    auto buffer = device_.allocate(volumes.size() * slab);
    for (std::size_t i = 0; i < volumes.size(); ++i) {
      device_.upload(buffer, std::span(&volumes[i](0, 0, batch.first_slice), batch.slab_voxels),
                     i * slab);
    }
    return buffer;
  }

  void run(const Batch& batch, std::span<Tile> tiles, Progress& progress) {
    const SynthesisInput& input = job_.input;
    const bool masked = input.mask.data != nullptr && job_.adaptive;
    const auto target = upload<float>({&input.target, 1}, batch);
    const auto sources = upload<float>(input.sources, batch);
    const auto outputs = upload<float>(input.outputs, batch);
    const auto mask = masked ? upload<std::uint8_t>({&input.mask, 1}, batch) : gpu::Buffer();
    const auto records = device_.buffer_of(batch.tiles);
    const auto channels = device_.buffer_of(batch.channels);
    const auto sums = device_.allocate(batch.sums * sizeof(float));

    const double per_tile = static_cast<double>(voxel_count(shape_.tile_size)) *
                            static_cast<double>(voxel_count(job_.search) * input.sources.size());
    const std::size_t per_launch =
        limits_.compute_units *
        static_cast<std::size_t>(std::max(4.0, kComparisonsPerUnitAndLaunch / per_tile));
    const Extent& size = input.target.size;
    for (std::size_t first = 0; first < batch.tiles.size(); first += per_launch) {
      const std::size_t count = std::min(per_launch, batch.tiles.size() - first);
      device_.wait(device_.launch(kernel_, count, target, sources, outputs, mask, records, channels,
                                  sums, static_cast<int>(first), size[0], size[1], size[2],
                                  batch.first_slice, static_cast<int>(batch.slab_voxels),
                                  static_cast<int>(input.sources.size()), int{masked}, job_.scale,
                                  job_.slope, job_.floor));
      progress.advance(count);
    }

    const std::shared_ptr<float[]> all(new float[batch.sums]);
    device_.download(sums, std::span(all.get(), batch.sums));
    for (std::size_t i = 0; i < batch.tiles.size(); ++i) {
      tiles[i].sums = {all, all.get() + batch.tiles[i].first_sum};
    }
  }

  const Job& job_;
  gpu::Lease lease_;
  gpu::Device& device_;
  gpu::Limits limits_;
  GpuShape shape_;
  gpu::Kernel kernel_;
  std::size_t budget_;
};

}  // namespace

std::unique_ptr<Matcher> gpu_matcher(const Job& job, const Context& context) {
  return std::make_unique<GpuMatcher>(job, context);
}

}  // namespace smalti::synthesis
