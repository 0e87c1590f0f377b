// Smooths a noisy step with the bilateral filter, which takes the noise and leaves the step.
#include <smalti/bilateral.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace {

constexpr int kSide = 64;

int step(int x) { return x < kSide / 2 ? 50 : 200; }

int largest_error(const smalti::Picture& picture) {
  int error = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) error = std::max(error, std::abs(picture(x, y) - step(x)));
  }
  return error;
}

}  // namespace

int main() {
  smalti::Picture noisy(kSide, kSide);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      noisy(x, y) = static_cast<std::uint8_t>(step(x) + ((x + y) % 2 == 0 ? 8 : -8));
    }
  }
  smalti::Picture smooth(kSide, kSide);
  smalti::bilateral(noisy, smooth.view(), {.radius = 4, .sigma_range = 30});
  std::cout << "The largest error fell from " << largest_error(noisy) << " to "
            << largest_error(smooth) << ".\n";
  return largest_error(smooth) < largest_error(noisy) ? 0 : 1;
}
