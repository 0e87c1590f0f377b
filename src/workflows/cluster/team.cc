#include "workflows/cluster/team.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "smalti/error.h"

namespace smalti::cluster {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

enum Kind : std::int8_t { kBeat = -1, kGathered = -2, kBroadcast = -3, kDone = -4, kFailed = -5 };

/// The signs of life that a rank may miss. They are counted, not timed, so that a job that was
/// suspended as a whole goes on.
constexpr int kMostSilentBeats = 12;
/// The pause between polls grows while nothing happens.
constexpr Clock::duration kShortestPause = 100us;
constexpr Clock::duration kPauseInTransfer = 200us;
constexpr Clock::duration kLongestPause = 2ms;
constexpr Clock::duration kPauseWhileOccupied = 8ms;
/// For the word of a cancellation to get out. Launchers kill a second after their signal.
constexpr Clock::duration kLastWords = 200ms;

/// It follows the body, which therefore need not be moved.
struct Trailer {
  std::int32_t round;
  std::int32_t kind;
  std::int64_t about;
};

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Team::Team(std::unique_ptr<Transport> transport, Duration patience)
    : transport_(std::move(transport)),
      rank_(transport_->rank()),
      size_(transport_->size()),
      beat_(patience / kMostSilentBeats),
      silent_beats_(size_) {
  if (!leads()) partners_ = {0};
  for (int other = 1; leads() && other < size_; ++other) partners_.push_back(other);
  carrier_ = std::thread([this] { carry_messages(); });
}

Team::~Team() {
  if (!carrier_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    // For those that would wait for it in a further round.
    ++round_;
    tell_of({Cause::kError, fmt::format("rank {} has ended before the others", rank_)});
  }
  posted_.notify_one();
  carrier_.join();
  if (breakdown_) transport_->abort();
}

bool Team::speaks() const {
  const std::lock_guard lock(mutex_);
  return rank_ == (leader_is_dead_ ? 1 : 0) || (breakdown_ && breakdown_->cause != Cause::kDeath);
}

Team::Failure Team::current_failure() {
  try {
    throw;
  } catch (const Cancelled&) {
    return {Cause::kCancelled};
  } catch (const InputError& error) {
    return {Cause::kInput, error.what()};
  } catch (const std::bad_alloc&) {
    return {Cause::kError, "out of memory"};
  } catch (const std::exception& error) {
    return {Cause::kError, error.what()};
  }
}

void Team::rethrow(const Failure& failure) {
  if (failure.cause == Cause::kCancelled) throw Cancelled();
  if (failure.cause == Cause::kInput) throw InputError(failure.what);
  throw Error(failure.what);
}

bool Team::must_stop() const {
  return breakdown_ || failures_.contains(round_) || (cancel_ != nullptr && *cancel_);
}

void Team::together(const Context& context, const std::function<void(const Context&)>& work) {
  const auto begin = [&](int step, const std::atomic<bool>* cancel) {
    const std::lock_guard lock(mutex_);
    inbox_.erase(round_);
    failures_.erase(round_);
    bytes_sent_.clear();
    round_ += step;
    occupied_ = false;
    cancel_ = cancel;
    stop_ = must_stop();
  };
  begin(1, context.cancel);
  Context shared = context;
  if (transport_) shared.cancel = &stop_;
  try {
    conclude([&] { work(shared); });
  } catch (...) {
    begin(0, nullptr);
    throw;
  }
  begin(0, nullptr);
}

/// The others tell the leader how their work ended, and the leader tells all how the round did.
void Team::conclude(const std::function<void()>& work) try {
  work();
  if (!leads()) send(0, kDone);
  for (const int other : partners_) take(other, kDone);
  for (int other = 1; leads() && other < size_; ++other) send(other, kDone);
} catch (const std::exception&) {
  Failure failure = current_failure();
  set_occupied(false);
  std::unique_lock lock(mutex_);
  if (!leads() && !failures_.contains(round_)) {
    failure.what += fmt::format(" (rank {}, on {})", rank_, host_name());
    tell_of(failure);
    if (failure.cause != Cause::kCancelled) arrived_.wait(lock, [&] { return must_stop(); });
    failure = {Cause::kCancelled};
  }
  // Work that was cancelled because of a failure elsewhere ends with that failure.
  const bool is_own = leads() && (failure.cause != Cause::kCancelled || !transport_);
  if (!is_own && failures_.contains(round_)) failure = failures_[round_];
  if (!is_own && breakdown_) failure = *breakdown_;
  if (leads()) tell_of(failure);
  last_cause_ = failure.cause;
  if (is_own) throw;
  rethrow(failure);
}

void Team::tell_of(const Failure& failure) {
  for (const int other : partners_) {
    post(other, kFailed, static_cast<int>(failure.cause), pack(failure.what));
  }
}

void Team::post(int to, int kind, std::int64_t about, Bytes body) {
  bytes_sent_[kind] += static_cast<std::int64_t>(body.size() + sizeof(Trailer));
  if (to == rank_) {
    inbox_[round_].push_back({rank_, kind, about, std::move(body)});
    arrived_.notify_all();
    return;
  }
  pack_into(body, Trailer{round_, kind, about});
  outbox_.emplace_back(to, std::move(body));
  if (!occupied_) posted_.notify_one();
}

void Team::set_occupied(bool occupied) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(occupied_, occupied) && !occupied) posted_.notify_one();
}

void Team::send(int to, int kind, std::int64_t about, Bytes body) {
  if (to != rank_) body.reserve(body.size() + sizeof(Trailer));
  const std::lock_guard lock(mutex_);
  post(to, kind, about, std::move(body));
}

void Team::deliver(int from, Bytes bytes) {
  const auto trailer = unpack<Trailer>(std::span(bytes).last(sizeof(Trailer)));
  bytes.resize(bytes.size() - sizeof(Trailer));
  silent_beats_[from] = 0;
  if (trailer.kind == kBeat || trailer.round < round_) return;
  if (trailer.kind == kFailed) {
    failures_.try_emplace(trailer.round,
                          Failure{static_cast<Cause>(trailer.about), unpack<std::string>(bytes)});
  } else {
    inbox_[trailer.round].push_back({from, trailer.kind, trailer.about, std::move(bytes)});
  }
  arrived_.notify_all();
}

Message Team::take(const std::function<bool(const Message&)>& wanted) {
  std::unique_lock lock(mutex_);
  // The time limit is for a team of one, whose cancellation no thread announces.
  for (; !must_stop(); arrived_.wait_for(lock, 100ms)) {
    std::deque<Message>& inbox = inbox_[round_];
    const auto found = std::ranges::find_if(inbox, wanted);
    if (found == inbox.end()) continue;
    Message message = std::move(*found);
    inbox.erase(found);
    return message;
  }
  throw Cancelled();
}

Message Team::take(int from, int kind) {
  return take([&](const Message& one) { return one.from == from && one.kind == kind; });
}

Message Team::receive() {
  return take([](const Message& one) { return one.kind >= 0; });
}

std::vector<Bytes> Team::gather(Bytes mine) {
  send(0, kGathered, 0, std::move(mine));
  std::vector<Bytes> all;
  for (int from = 0; leads() && from < size_; ++from) all.push_back(take(from, kGathered).body);
  return all;
}

Bytes Team::broadcast(Bytes leaders) {
  if (!leads()) return take(0, kBroadcast).body;
  for (int other = 1; other < size_; ++other) send(other, kBroadcast, 0, leaders);
  return leaders;
}

std::int64_t Team::bytes_sent(std::optional<int> kind) const {
  const std::lock_guard lock(mutex_);
  std::int64_t sum = 0;
  for (const auto& [its_kind, bytes] : bytes_sent_) {
    if (kind.value_or(its_kind) == its_kind) sum += bytes;
  }
  return sum;
}

void Team::check_for_the_dead() {
  for (const int other : partners_) {
    if (!closing_) post(other, kBeat, 0, {});
    // Rank 1 is the first to give the leader up, so that it has time to say so.
    if (++silent_beats_[other] <= kMostSilentBeats + (rank_ > 1 ? 2 : 0) || breakdown_) continue;
    leader_is_dead_ = other == 0;
    breakdown_ = {
        Cause::kDeath,
        fmt::format("rank {} has not answered for {:.3g} s, and may have died; the same "
                    "command goes on from the finished tiles",
                    other, std::chrono::duration<double>(kMostSilentBeats * beat_).count())};
  }
}

void Team::carry_messages() try {
  Clock::duration pause = kShortestPause;
  Clock::time_point last_beat = Clock::now();
  std::optional<Clock::time_point> closed;
  bool in_transfer = false;
  for (;;) {
    std::unique_lock lock(mutex_);
    if (occupied_) pause = in_transfer ? kPauseInTransfer : kPauseWhileOccupied;
    if (occupied_ || outbox_.empty()) posted_.wait_for(lock, pause);
    if (Clock::now() - last_beat >= beat_) {
      last_beat = Clock::now();
      check_for_the_dead();
    }
    if (must_stop() && !stop_.exchange(true)) arrived_.notify_all();
    if (closing_ && !closed) closed = Clock::now();
    if (closed && breakdown_) return;
    const bool cancelled = closed && last_cause_ == Cause::kCancelled;
    std::vector<std::pair<int, Bytes>> outbox = std::exchange(outbox_, {});
    lock.unlock();

    bool busy = !outbox.empty();
    for (auto& [to, bytes] : outbox) transport_->send(to, std::move(bytes));
    in_transfer = transport_->poll([&](int from, Bytes bytes) {
      const std::lock_guard delivering(mutex_);
      deliver(from, std::move(bytes));
      busy = true;
    });
    if (closed && (cancelled ? Clock::now() - *closed > kLastWords : transport_->drain())) return;
    pause =
        busy ? kShortestPause : std::min(4 * pause, in_transfer ? kPauseInTransfer : kLongestPause);
  }
} catch (const std::exception&) {
  const std::lock_guard lock(mutex_);
  breakdown_ = current_failure();
  stop_ = true;
  arrived_.notify_all();
}

}  // namespace smalti::cluster
