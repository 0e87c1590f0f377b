// The library's own steps, for ctypes. All images are dense, and guides are RGB.
#include <algorithm>

#include "methods/depth/damage.h"
#include "methods/depth/enlarge.h"
#include "methods/depth/network.h"

using namespace smalti;
using namespace smalti::depth;
using std::uint8_t;

namespace {

Workers& one_thread() {
  static const Context context{.threads = 1};
  static Workers workers(context);
  return workers;
}

}  // namespace

extern "C" {

void constants(int* out) {
  std::ranges::copy(std::array{kPairs, kCandidates, kMixes, kState, kInputs, kHidden,
                               kDamageFeatures, kDamageHidden},
                    out);
}

/// The unit and the condition for a quantiser, or else for a factor of enlargement.
void setting(int qp, int factor, float* out) {
  out[0] = factor > 1 ? kEnlargingUnit : coding_unit(qp);
  out[1] =
      factor > 1 ? enlarging_condition({{1.0 * factor}, {1.0 * factor}}) : coding_condition(qp);
}

/// `out` has kMostLanes to spare.
void pack_guide(const uint8_t* rgb, int pixels, std::uint32_t* out) {
  read_row(PictureView{rgb, pixels, 1, 3}, 0, 0, pixels, Colours::kOpponent, out);
}

/// `halves` is the first sample's place, in half pixels.
void guess(const float* depth, int columns, int rows, const uint8_t* rgb, int width, int height,
           int factor, int halves, float* guided, float* bilinear) {
  const Axis axis{1.0 * factor, halves / 2.0};
  const PictureView guide{rgb, width, height, 3};
  Picture small(columns, rows, 3);
  sample_guide(guide, {axis, axis}, small.view());
  guess_enlarged({{depth, columns, rows}, small, guide, {axis, axis}}, {guided, width, height},
                 {bilinear, width, height}, one_thread());
}

void apply(const Taps* taps, int passes, const float* weights, int count, const float* unit,
           const float* first, const float* input, const uint8_t* rgb, int width, int height,
           float* out) {
  const Network network{std::span(taps, passes), std::span(weights, count),
                        std::span(weights, count)};
  using View = ImageView<const float>;
  run_network({network,
               0,
               *unit,
               View{first, width, height},
               View{input, width, height},
               {rgb, width, height, 3}},
              {ImageView<float>{out, width, height}, 0, 255}, one_thread());
}

/// The features, and then the strength of the grid.
void evidence(const uint8_t* depth, int width, int height, float* out) {
  const DamageEvidence found = damage_evidence(PictureView{depth, width, height}, 1);
  *std::ranges::copy(found.features, out).out = found.grid;
}
}
