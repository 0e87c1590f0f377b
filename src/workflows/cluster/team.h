// The ranks of a job, which succeed or fail as one. Rank 0 leads.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "io/packet.h"
#include "smalti/context.h"
#include "workflows/cluster/transport.h"

namespace smalti::cluster {

struct Message {
  int from = 0;
  int kind = 0;  ///< From 0 up; the team's own are negative.
  std::int64_t about = 0;
  Bytes body;
};

/// A thread of its own carries the messages, and sleeps between polls. So they move while the rank
/// computes, and a rank that waits leaves its core to others.
class Team {
 public:
  using Duration = std::chrono::steady_clock::duration;

  /// Of one, with no thread.
  Team() = default;
  /// A rank is given up for dead once nothing has come from it for as long as `patience`.
  explicit Team(std::unique_ptr<Transport> transport, Duration patience = std::chrono::minutes(1));
  /// Waits until all ranks have come here. After a cancellation it only lets the last messages
  /// out, and if a rank is dead it aborts the job.
  ~Team();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool leads() const { return rank_ == 0; }
  /// True on the one rank that reports to the user: the leader or, if that is dead, the next.
  bool speaks() const;

  /// One round of work. Every rank calls it, as often as the others, and rounds do not nest. If
  /// the work throws on any rank, the others' is cancelled through the context that it is given,
  /// and all throw that error. No message outlives its round.
  void together(const Context& context, const std::function<void(const Context&)>& work);

  // The rest is for use within a round, from any thread. What waits throws if the round has failed.

  /// Never waits. A rank's messages to another, or to itself, arrive in order.
  void send(int to, int kind, std::int64_t about = 0, Bytes body = {});
  Message receive();

  /// While all of a rank's threads have work, its messages move in batches, a few milliseconds
  /// apart. Waking for each would cost more than their delay does.
  void set_occupied(bool occupied);

  /// The leader gets every rank's bytes, and the others nothing, without waiting.
  std::vector<Bytes> gather(Bytes mine);
  /// Every rank gets the leader's bytes.
  Bytes broadcast(Bytes leaders);

  /// In this round, to any rank, itself too: in messages of one kind, or of all.
  std::int64_t bytes_sent(std::optional<int> kind = std::nullopt) const;

 private:
  enum class Cause : std::uint8_t { kError, kInput, kCancelled, kDeath };
  struct Failure {
    Cause cause = Cause::kError;
    std::string what;
  };

  static Failure current_failure();
  [[noreturn]] static void rethrow(const Failure& failure);
  void conclude(const std::function<void()>& work);
  Message take(const std::function<bool(const Message&)>& wanted);
  Message take(int from, int kind);

  // These require the mutex.
  void post(int to, int kind, std::int64_t about, Bytes body);
  void tell_of(const Failure& failure);
  void deliver(int from, Bytes bytes);
  void check_for_the_dead();
  bool must_stop() const;

  void carry_messages();

  std::unique_ptr<Transport> transport_;
  int rank_ = 0;
  int size_ = 1;
  /// The leader's are all others, and theirs is the leader.
  std::vector<int> partners_;
  Duration beat_{};

  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable posted_;
  int round_ = 0;
  /// By round, since another rank may be ahead.
  std::map<int, std::deque<Message>> inbox_;
  std::map<int, Failure> failures_;
  std::vector<std::pair<int, Bytes>> outbox_;
  std::map<int, std::int64_t> bytes_sent_;
  /// By rank.
  std::vector<int> silent_beats_;
  /// What this rank found out by itself; the team cannot go on after it.
  std::optional<Failure> breakdown_;
  bool leader_is_dead_ = false;
  std::optional<Cause> last_cause_;
  bool occupied_ = false;
  bool closing_ = false;
  const std::atomic<bool>* cancel_ = nullptr;
  std::atomic<bool> stop_ = false;
  std::thread carrier_;
};

std::string host_name();

}  // namespace smalti::cluster
