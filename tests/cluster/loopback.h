// Ranks as threads of one process, on a network that delays messages at random.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "workflows/cluster/team.h"

namespace smalti::cluster {

class Loopback {
 public:
  explicit Loopback(int size) : size_(size), wires_(size, std::vector<std::deque<Bytes>>(size)) {}

  /// Runs each rank's program. Gives what each threw, with a star on the one that would print it.
  std::vector<std::string> run(const std::function<void(Team&)>& program,
                               Team::Duration patience = std::chrono::minutes(5)) {
    std::vector<std::string> errors(size_);
    std::vector<std::jthread> ranks(size_);
    for (int rank = 0; rank < size_; ++rank) {
      ranks[rank] = std::jthread([&, rank] {
        Team team(std::make_unique<End>(*this, rank), patience);
        try {
          program(team);
        } catch (const std::exception& error) {
          errors[rank] = std::string(team.speaks() ? "*" : "") + error.what();
        }
      });
    }
    ranks.clear();
    return errors;
  }

  /// Nothing more comes from this rank.
  void cut_off(int rank) {
    const std::lock_guard lock(mutex_);
    dead_ = rank;
  }
  bool aborted() const { return aborted_; }

 private:
  class End : public Transport {
   public:
    End(Loopback& network, int rank) : network_(network), rank_(rank), random_(rank) {}

    int rank() const override { return rank_; }
    int size() const override { return network_.size_; }
    void send(int to, Bytes bytes) override {
      const std::lock_guard lock(network_.mutex_);
      if (rank_ != network_.dead_) network_.wires_[to][rank_].push_back(std::move(bytes));
    }
    bool poll(const Delivery& deliver) override {
      const std::lock_guard lock(network_.mutex_);
      for (int from = 0; from < size(); ++from) {
        std::deque<Bytes>& wire = network_.wires_[rank_][from];
        if (random_() % 3 != 0) continue;
        for (; !wire.empty(); wire.pop_front()) deliver(from, std::move(wire.front()));
      }
      return false;
    }
    bool drain() override {
      if (!std::exchange(draining_, true)) ++network_.draining_;
      return network_.draining_ == size() || network_.aborted_;
    }
    void abort() override { network_.aborted_ = true; }

   private:
    Loopback& network_;
    int rank_;
    std::mt19937 random_;
    bool draining_ = false;
  };

  int size_;
  std::mutex mutex_;
  /// By receiver and sender.
  std::vector<std::vector<std::deque<Bytes>>> wires_;
  int dead_ = -1;
  std::atomic<int> draining_ = 0;
  std::atomic<bool> aborted_ = false;
};

}  // namespace smalti::cluster
