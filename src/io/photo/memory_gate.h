// Working on many photos at once, but on fewer when they are huge.
#pragma once

#include <condition_variable>
#include <mutex>

#include "smalti/photo_file.h"

namespace smalti {

/// About the most bytes that such a photo takes, with its decoder's buffers and its map.
double working_memory(const PhotoShape& shape);

class MemoryGate {
 public:
  /// Holds its bytes until it is destroyed.
  class Pass {
   public:
    Pass(MemoryGate& gate, double bytes);
    ~Pass();
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

   private:
    MemoryGate& gate_;
    double bytes_;
  };

  /// With a quarter of the memory that the process may use.
  MemoryGate();
  explicit MemoryGate(double budget) : free_(budget) {}

  /// Waits until the bytes fit the budget, or until nobody else holds any.
  [[nodiscard]] Pass enter(double bytes) { return {*this, bytes}; }

 private:
  double free_;
  int holders_ = 0;
  std::mutex mutex_;
  std::condition_variable left_;
};

}  // namespace smalti
