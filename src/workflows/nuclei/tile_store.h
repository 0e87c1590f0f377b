// Finished tiles on disk, so that a job that was killed can go on from them.
//
// The file is a line that names its format, the job's key, a zero byte, and then one record a tile
// in the order that they were finished: the tile's number, the size of its data, the data, and a
// CRC-64 of the key and all three. Numbers are 64 bits, little-endian. Nothing is ever rewritten,
// so a kill can only tear the last record, and the checksum finds whatever a power cut has lost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/file_writer.h"

namespace smalti::nuclei {

/// One process writes to a store. Of ranks that share out a slide, it is the first.
class TileStore {
 public:
  enum class Found { kNothing, kThisJob, kAnotherJob };

  /// Opens the store or makes it, and holds it. Records under another key are dropped, and so is
  /// all from the first damaged record on. Throws InputError if another job holds the store, or if
  /// the file is no store.
  TileStore(std::filesystem::path path, const std::string& key);
  /// Removes the file if it has no record.
  ~TileStore();
  TileStore(const TileStore&) = delete;
  TileStore& operator=(const TileStore&) = delete;

  Found found() const { return found_; }

  /// These are about the records that were there at the start. Threads may call them at once.
  bool has(std::size_t tile) const { return offsets_.contains(tile); }
  std::vector<std::byte> load(std::size_t tile) const;

  /// Threads may call it at once. Throws Error if the disk is full.
  void save(std::size_t tile, std::span<const std::byte> data);

  /// Has the file removed at the end.
  void discard() { discarded_ = true; }

 private:
  struct Record {
    std::uint64_t tile = 0;
    std::vector<std::byte> data;
  };

  std::size_t read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
  void append(std::span<const std::byte> bytes);
  /// Nothing unless a whole, sound record starts there and ends by `end`.
  std::optional<Record> record_at(std::uint64_t offset, std::uint64_t end) const;

  std::filesystem::path path_;
  File file_;
  std::uint64_t key_checksum_ = 0;
  Found found_ = Found::kNothing;
  std::unordered_map<std::size_t, std::uint64_t> offsets_;
  std::uint64_t header_size_ = 0;
  std::uint64_t resumed_size_ = 0;
  std::uint64_t size_ = 0;
  bool discarded_ = false;
  std::mutex mutex_;
};

/// The hidden file beside a job's first output.
std::filesystem::path store_path(const std::filesystem::path& output);

}  // namespace smalti::nuclei
