// The bilateral filter behind a C interface, for bilateral_speed.py.
#include <hwy/targets.h>

#include <cstdio>
#include <sstream>
#include <string>

#include "core/execution.h"
#include "smalti/bilateral.h"

namespace smalti {
namespace {

template <class T>
double time_filter(const void* image, void* out, const int* shape, const BilateralOptions& options,
                   const Context& context) {
  const Stopwatch watch;
  bilateral({static_cast<const T*>(image), shape[1], shape[0], shape[2]},
            ImageView<T>{static_cast<T*>(out), shape[1], shape[0], shape[2]}, options, context);
  return watch.seconds();
}

}  // namespace

/// Turns off every instruction set that is better than the named one, and returns the best left.
extern "C" const char* limit_instructions(const char* name) {
  hwy::SetSupportedTargetsForTest(0);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (std::string(name) != hwy::TargetName(target)) continue;
    hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(target - 1));
  }
  return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

/// `shape` is rows, columns, channels and a sample's bytes; `settings` is "name value name value".
/// Returns the seconds taken, or -1 after printing an error.
extern "C" double time_bilateral(const void* image, void* out, const int* shape,
                                 const char* settings, int threads) try {
  BilateralOptions options;
  std::istringstream words(settings);
  for (std::string name, value; words >> name >> value;) {
    set_option(option_table(options), name, value);
  }
  const auto time = shape[3] == 1   ? time_filter<std::uint8_t>
                    : shape[3] == 2 ? time_filter<std::uint16_t>
                                    : time_filter<float>;
  return time(image, out, shape, options, {.threads = threads});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return -1;
}

}  // namespace smalti
