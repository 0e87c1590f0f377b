// The bytes of one local file or pipe. FFmpeg gets these and never a name, which it would take for
// a URL.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "io/video/ffmpeg.h"

namespace smalti::video {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int number() const { return number_; }
  /// False, with errno set, if it fails.
  bool close();

 private:
  int number_;
};

class ByteSource {
 public:
  /// Throws InputError if it cannot be opened. A wait for a pipe ends once `cancel` is set.
  ByteSource(const std::filesystem::path& path, const std::atomic<bool>* cancel);

  /// For messages.
  const std::string& name() const { return name_; }
  AVIOContext* io() const { return io_.get(); }
  /// Of a pipe, it is known only at the end.
  std::optional<std::int64_t> size() const { return size_; }
  /// Up to `count` bytes of a file, from `distance` before its end; none if it is shorter.
  std::string peek_from_end(std::uint64_t distance, std::size_t count) const;
  /// Throws Cancelled or Error if that is why a read has stopped.
  void throw_if_failed() const;

 private:
  int read(std::uint8_t* bytes, int count);

  std::string name_;
  const std::atomic<bool>* cancel_;
  Descriptor file_;
  std::optional<std::int64_t> size_;
  std::int64_t bytes_read_ = 0;
  int error_ = 0;
  Owned<AVIOContext> io_;
};

/// Each function throws Error if a write has failed.
class ByteSink {
 public:
  /// Creates the file, or empties it; "-" is stdout.
  explicit ByteSink(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  void write(std::span<const std::uint8_t> bytes);
  /// For a file only. What goes wrong in it is told by throw_if_failed().
  AVIOContext* io();
  void throw_if_failed() const;
  void close();

 private:
  void write_or_note_error(std::span<const std::uint8_t> bytes);

  std::string name_;
  Descriptor file_;
  int error_ = 0;
  Owned<AVIOContext> io_;
};

}  // namespace smalti::video
