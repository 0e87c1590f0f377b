// Whole numbers of steps. Values are 0 or more, and steps are positive.
#pragma once

namespace smalti {

constexpr int divide_up(int value, int step) { return (value + step - 1) / step; }

constexpr int round_up(int value, int step) { return divide_up(value, step) * step; }

}  // namespace smalti
