// The depth filter for ctypes. All images are dense, and guides are RGB.
#include <hwy/targets.h>

#include <array>
#include <cstdio>
#include <sstream>
#include <string>

#include "smalti/depth.h"
#include "smalti/error.h"

using namespace smalti;

namespace {

template <class T>
void run(DepthFilter& filter, const int* shape, const void* depth, const std::uint8_t* rgb,
         void* out, double* summary) {
  const auto [frames, rows, columns, height, width] =
      std::array{shape[0], shape[1], shape[2], shape[3], shape[4]};
  for (std::ptrdiff_t i = 0; i < frames; ++i) {
    const DepthFrame<T> frame{{static_cast<const T*>(depth) + i * rows * columns, columns, rows},
                              {rgb + i * height * width * 3, width, height, 3}};
    const DepthSummary done =
        filter.next(frame, {static_cast<T*>(out) + i * height * width, width, height});
    *summary = done.qp.value_or(done.noise.value_or(0));
  }
}

}  // namespace

extern "C" {

void keep_to_avx2() { hwy::DisableTargets(HWY_AVX2 - 1); }

/// Filters a run of frames with a new filter. `words` are names and values of options in turn, and
/// `summary` gets the last quantiser or noise.
bool filter(const char* words, int sample_bytes, const int* shape, const void* depth,
            const std::uint8_t* rgb, void* out, double* summary) try {
  DepthOptions options;
  Context context;
  std::istringstream stream(words);
  for (std::string name, value; stream >> name >> value;) {
    set_option(name == "threads" ? option_table(context) : option_table(options), name, value);
  }
  DepthFilter filter(options, context);
  const auto typed = sample_bytes == 1   ? run<std::uint8_t>
                     : sample_bytes == 2 ? run<std::uint16_t>
                                         : run<float>;
  typed(filter, shape, depth, rgb, out, summary);
  return true;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return false;
}
}
