// One client's socket, for one request. cpp-httplib's own stream reads headers of any length, for
// any time, and cannot tell that the client has left.
#pragma once

#include <httplib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace smalti::view {

class Connection : public httplib::Stream {
 public:
  static constexpr std::size_t kMostHeadBytes = 64 << 10;
  static constexpr std::chrono::seconds kTimeToAsk{5};

  explicit Connection(int socket) : socket_(socket) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Closing with bytes unread would reset the connection, and lose the reply that refuses them.
  ~Connection() override {
    ::shutdown(socket_, SHUT_WR);
    deadline_ = Clock::now() + std::chrono::seconds(1);
    while (receive()) continue;
    ::close(socket_);
  }

  /// After the headers have passed the guards.
  void allow_body(std::size_t bytes) { allowed_ = bytes; }

  /// Sets `abandoned` if the client has closed its end.
  void check_client() {
    if (wait_for(POLLRDHUP, {})) abandoned = true;
  }
  std::atomic<bool> abandoned = false;

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

  /// What is past the limits looks like the request's end.
  ssize_t read(char* to, std::size_t size) override {
    if (allowed_ == 0 || (unread_.empty() && !receive())) return 0;
    const std::size_t count = unread_.copy(to, std::min(size, allowed_));
    unread_.remove_prefix(count);
    allowed_ -= count;
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* from, std::size_t size) override {
    if (!wait_until(POLLOUT, Clock::now() + std::chrono::minutes(1))) return -1;
    return ::send(socket_, from, size, MSG_NOSIGNAL | MSG_DONTWAIT);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPatience{100};

  bool wait_for(short event, std::chrono::milliseconds time) const {
    pollfd watched{socket_, event, 0};
    return ::poll(&watched, 1, static_cast<int>(time.count())) > 0;
  }

  bool wait_until(short event, Clock::time_point deadline) const {
    while (Clock::now() < deadline) {
      if (wait_for(event, kPatience)) return true;
      if (abandoned) break;
    }
    return false;
  }

  bool receive() {
    if (!wait_until(POLLIN, deadline_)) return false;
    const ssize_t count = ::recv(socket_, buffer_.data(), buffer_.size(), 0);
    unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
    return count > 0;
  }

  int socket_;
  Clock::time_point deadline_ = Clock::now() + kTimeToAsk;
  std::size_t allowed_ = kMostHeadBytes;
  std::array<char, 16384> buffer_;
  std::string_view unread_;
};

}  // namespace smalti::view
