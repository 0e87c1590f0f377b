// Searching windows on a GPU, for either model: pixels go in, and a list of records comes back.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "gpu/device.h"
#include "smalti/image.h"

namespace smalti::nuclei {

/// A detector's hold on its device.
struct Gpu {
  Gpu(const Context& context, int longest) : lease(gpu::open_device(context)), side(longest) {}

  gpu::Lease lease;
  /// Of most windows, less their margins. Longer ones are searched in pieces.
  int side;
};

/// What both models' programs start with. It defines GROUP, the size of every kernel's groups.
std::string program_head(const gpu::Limits& limits);
gpu::Kernel kernel_of(gpu::Device& device, const std::string& text, const std::string& name);

/// Any number of threads may use one at once. They take turns to queue their pieces, and each
/// queues its own before it collects the one before, so the device need not wait for the host.
class GpuSearch {
 public:
  struct Needs {
    /// The pixels on each side of a window or piece that are only context.
    int margin;
    std::size_t record_bytes;
    /// A piece that gives more records is searched again in quarters.
    int pixels_per_record;
    /// The bytes of each scratch buffer, for a piece of this side less its margin.
    std::function<std::vector<std::size_t>(int side)> scratch;
  };

  /// What kernels work with. They fill the list through list.cl.
  struct Piece {
    gpu::Device& device;
    /// In the window, with its margin.
    Rectangle part;
    /// RGB, in dense rows.
    const gpu::Buffer& pixels;
    std::span<const gpu::Buffer> scratch;
    const gpu::Buffer& list;
    int capacity;
  };
  using Launch = std::function<void(const Piece&)>;

  /// Pieces start at multiples of this, less their margins, and the smallest are so large.
  static constexpr int kLeastSide = 8;
  /// No piece of that size may give more.
  static constexpr int kLeastCapacity = 4096;

  /// Takes all the memory that it will need, for pieces as large as the device allows.
  GpuSearch(std::shared_ptr<Gpu> gpu, Needs needs);

  /// The records of all pieces of an RGB window, in no particular order.
  template <class Record>
  std::vector<Record> run(PictureView window, const Launch& launch) {
    std::vector<Record> records;
    const int margins = 2 * needs_.margin;
    search({window, launch,
            [&](std::size_t count) {
              records.resize(records.size() + count);
              return std::as_writable_bytes(std::span(records).last(count));
            }},
           {0, 0, window.width - margins, window.height - margins}, side_);
    return records;
  }

 private:
  struct Job {
    PictureView window;
    const Launch& launch;
    std::function<std::span<std::byte>(std::size_t count)> room_for;
  };
  struct Buffers {
    gpu::Buffer pixels;
    std::vector<gpu::Buffer> scratch;
    std::array<gpu::Buffer, 2> lists;
  };

  void search(const Job& job, const Rectangle& core, int side);
  bool search_piece(const Job& job, const Rectangle& part);

  std::shared_ptr<Gpu> gpu_;
  Needs needs_;
  int side_ = 0;
  int capacity_ = 0;
  Buffers buffers_;

  /// The threads that hold the mutex or are about to.
  std::atomic<int> arrived_ = 0;
  std::mutex mutex_;
  int turn_ = 0;
  /// Collects the list of the piece that was queued last, unless that is done.
  std::packaged_task<bool()> pending_;
};

}  // namespace smalti::nuclei
