// Work on a series of items, of which some steps must keep the order and others need not.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace smalti {

/// The steps that each item goes through, in this order. All but `read` may be left empty. A Slot
/// holds one item's buffers; there are a few, and they are used again and again.
template <class Slot>
struct PipelineSteps {
  std::function<bool(Slot&)> read;     ///< One item at a time, in order; false after the last.
  std::function<void(Slot&)> prepare;  ///< Several items at once.
  std::function<void(Slot&)> process;  ///< One item at a time, in order.
  std::function<void(Slot&)> finish;   ///< Several items at once.
  std::function<void(Slot&)> write;    ///< One item at a time, in order.
};

/// run_pipeline(), with each slot's number in place of the slot.
void run_numbered_slots(const PipelineSteps<const std::size_t>& steps, std::size_t slots);

/// At most `count` items, which is 1 or more, are under way. The steps run on the job's threads,
/// and may call parallel_for. If one throws, the others stop and the exception is rethrown.
template <class Slot>
void run_pipeline(const PipelineSteps<Slot>& steps, std::size_t count) {
  std::vector<Slot> slots(count);
  const auto by_number = [&]<class R>(const std::function<R(Slot&)>& step) {
    std::function<R(const std::size_t&)> numbered;
    if (step) numbered = [&](std::size_t slot) { return step(slots[slot]); };
    return numbered;
  };
  run_numbered_slots({by_number(steps.read), by_number(steps.prepare), by_number(steps.process),
                      by_number(steps.finish), by_number(steps.write)},
                     count);
}

/// For i in [0, count), calls make(i) on any thread, and take(i, result) for one after another. At
/// most `ahead` results are being made or wait.
template <class Make, class Take>
void parallel_for_in_order(std::size_t count, std::size_t ahead, const Make& make,
                           const Take& take) {
  struct Slot {
    std::size_t index = 0;
    decltype(make(count)) result;
  };
  std::size_t next = 0;
  run_pipeline<Slot>({.read = [&](Slot& slot) { return (slot.index = next++) < count; },
                      .prepare = [&](Slot& slot) { slot.result = make(slot.index); },
                      .write = [&](Slot& slot) { take(slot.index, std::move(slot.result)); }},
                     std::clamp<std::size_t>(count, 1, ahead));
}

}  // namespace smalti
