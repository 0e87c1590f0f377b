#include "io/video/byte_stream.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "io/file_writer.h"
#include "io/staging_names.h"
#include "io/video/video_format.h"
#include "smalti/error.h"

namespace smalti::video {
namespace {

int open_or_share(const std::filesystem::path& path, int flags, int standard_stream) {
  if (is_standard_stream(path)) return fcntl(standard_stream, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), flags | O_CLOEXEC, 0666);
}

std::int64_t seek(const Descriptor& file, std::int64_t offset, int whence) {
  // Refusing AVSEEK_SIZE has FFmpeg find the size by seeking.
  if ((whence & AVSEEK_SIZE) != 0) return AVERROR(ENOSYS);
  const std::int64_t position = lseek(file.number(), offset, whence & ~AVSEEK_FORCE);
  return position < 0 ? AVERROR(errno) : position;
}

std::string cannot_read(const std::string& name, int error) {
  return fmt::format("cannot read {}: {}", name, std::generic_category().message(error));
}

}  // namespace

bool Descriptor::close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

ByteSource::ByteSource(const std::filesystem::path& path, const std::atomic<bool>* cancel)
    : name_(is_standard_stream(path) ? "stdin" : path.string()),
      cancel_(cancel),
      // Without O_NONBLOCK, opening a named pipe would wait for its writer and not see `cancel`.
      file_(open_or_share(path, O_RDONLY | O_NONBLOCK, STDIN_FILENO)) {
  struct stat status {};
  if (file_.number() < 0 || fstat(file_.number(), &status) != 0) {
    throw InputError(cannot_read(name_, errno));
  }
  if (S_ISDIR(status.st_mode)) throw InputError(cannot_read(name_, EISDIR));
  if (isatty(file_.number()) != 0) throw InputError(name_ + " is a terminal, not a video");
  if (S_ISREG(status.st_mode)) size_ = status.st_size;

  const auto read_packet = [](void* self, std::uint8_t* bytes, int count) {
    return static_cast<ByteSource*>(self)->read(bytes, count);
  };
  io_ = make_io(this, read_packet, size_.has_value());
  if (!size_) return;
  io_->seek = [](void* self, std::int64_t offset, int whence) {
    return seek(static_cast<ByteSource*>(self)->file_, offset, whence);
  };
}

int ByteSource::read(std::uint8_t* bytes, int count) {
  constexpr int kPollMilliseconds = 100;
  while (error_ == 0) {
    if (cancel_ != nullptr && cancel_->load()) {
      error_ = ECANCELED;
      break;
    }
    pollfd readable{file_.number(), POLLIN, 0};
    if (poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t got = ::read(file_.number(), bytes, count);
    if (got > 0) {
      bytes_read_ += got;
      return static_cast<int>(got);
    }
    if (got == 0) {
      if (!size_) size_ = bytes_read_;
      return AVERROR_EOF;
    }
    if (errno != EINTR && errno != EAGAIN) error_ = errno;
  }
  return AVERROR(error_);
}

std::string ByteSource::peek_from_end(std::uint64_t distance, std::size_t count) const {
  const std::uint64_t size = size_.value_or(0);
  if (distance > size) return "";
  std::string bytes(count, 0);
  const ssize_t got =
      pread(file_.number(), bytes.data(), count, static_cast<off_t>(size - distance));
  if (got < 0) throw Error(cannot_read(name_, errno));
  bytes.resize(got);
  return bytes;
}

void ByteSource::throw_if_failed() const {
  if (error_ == ECANCELED) throw Cancelled();
  if (error_ != 0) throw Error(cannot_read(name_, error_));
}

ByteSink::ByteSink(const std::filesystem::path& path)
    : name_(is_standard_stream(path) ? "stdout" : without_staging(path)),
      file_(open_or_share(path, O_WRONLY | O_CREAT | O_TRUNC, STDOUT_FILENO)) {
  if (file_.number() < 0) fail_to_write(name_, errno);
}

void ByteSink::write_or_note_error(std::span<const std::uint8_t> bytes) {
  while (!bytes.empty() && error_ == 0) {
    const ssize_t written = ::write(file_.number(), bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
}

void ByteSink::write(std::span<const std::uint8_t> bytes) {
  write_or_note_error(bytes);
  throw_if_failed();
}

AVIOContext* ByteSink::io() {
  if (io_) return io_.get();
  io_ = make_io(this, nullptr, true);
  io_->write_packet = [](void* self, auto* bytes, int count) {
    auto& sink = *static_cast<ByteSink*>(self);
    sink.write_or_note_error({bytes, static_cast<std::size_t>(count)});
    return sink.error_ == 0 ? count : AVERROR(sink.error_);
  };
  io_->seek = [](void* self, std::int64_t offset, int whence) {
    return seek(static_cast<ByteSink*>(self)->file_, offset, whence);
  };
  return io_.get();
}

void ByteSink::throw_if_failed() const {
  if (error_ != 0) fail_to_write(name_, error_);
}

void ByteSink::close() {
  if (!file_.close() && error_ == 0) error_ = errno;
  throw_if_failed();
}

}  // namespace smalti::video
