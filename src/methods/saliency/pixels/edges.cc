#include "methods/saliency/pixels/edges.h"

#include <algorithm>
#include <utility>

#include "core/bands.h"
#include "methods/saliency/pixels/colour_fit.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/pixels/edges.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/pixels/rgb-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

/// Interpolates a row of the fit at each pixel. A cell is at least two pixels wide, so one vector
/// of cells covers a vector of pixels.
void widen(const ColourFit& fit, int row, float cells_per_pixel, Plane<float>& wide) {
  const int last = fit[0].width() - 1;
  for (int x = 0; x < wide.width(); x += kLanes) {
    const double start = (x + 0.5) * cells_per_pixel - 0.5;
    const int first = std::clamp(static_cast<int>(start), 0, last);
    const Floats position = hn::Clamp(hn::MulAdd(hn::Iota(kFloats, 0), all(cells_per_pixel),
                                                 all(static_cast<float>(start - first))),
                                      all(0.0F), all(static_cast<float>(last - first)));
    const Ints before = hn::ConvertTo(kInts, position);
    const Floats fraction = hn::Sub(position, to_floats(before));
    const auto left = hn::IndicesFromVec(kFloats, before);
    const auto right =
        hn::IndicesFromVec(kFloats, hn::Min(hn::Add(before, all(1)), all(last - first)));
    for (int term = 0; term < kFitTerms; ++term) {
      const Floats cells = load(fit[term].row(row) + first);
      store(mix(hn::TableLookupLanes(cells, left), hn::TableLookupLanes(cells, right), fraction),
            wide.row(term) + x);
    }
  }
}

}  // namespace

void apply_fit(const ColourFit& fit, PictureView small, const OpaquePicture& picture, int first,
               int end, ImageView<std::uint8_t> map) {
  const auto across = static_cast<float>(0.5 * small.width / map.width);
  const double down = 0.5 * small.height / map.height;
  const int last = fit[0].height() - 1;
  std::vector<std::uint8_t> scratch;
  Plane<float> upper(map.width, kFitTerms);
  Plane<float> lower(map.width, kFitTerms);
  for (int y = first, widened = -1; y < end; ++y) {
    const double position = std::clamp((y + 0.5) * down - 0.5, 0.0, static_cast<double>(last));
    const auto row = static_cast<int>(position);
    if (row != widened) {
      if (y == first) widen(fit, row, across, lower);
      std::swap(upper, lower);
      widen(fit, std::min(row + 1, last), across, lower);
      widened = row;
    }
    const Floats fraction = all(static_cast<float>(position - row));
    const std::uint8_t* colours = picture.row(y, scratch);
    for (int x = 0; x < map.width; x += kLanes) {
      const auto term = [&](FitTerm which) HWY_ATTR {
        return mix(load(upper.row(which) + x), load(lower.row(which) + x), fraction);
      };
      Floats value = term(kLeast);
      const Floats most = term(kMost);
      if (!hn::AllTrue(kFloats, hn::Eq(value, most))) {
        const auto [red, green, blue] = load_rgb(colours + std::ptrdiff_t{3} * x);
        const Floats fitted = hn::MulAdd(
            red, term(kRed),
            hn::MulAdd(green, term(kGreen), hn::MulAdd(blue, term(kBlue), term(kOffset))));
        value = hn::Clamp(fitted, value, most);
      }
      store_bytes(value, map.row(y) + x, map.width - x);
    }
  }
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(apply_fit);

void follow_edges(PictureView small, ImageView<const std::uint8_t> rough,
                  const OpaquePicture& picture, ImageView<std::uint8_t> map) {
  const ColourFit fit = fit_colours(small, rough);
  for_each_band(map.height, map.width / 4.0, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(apply_fit)(fit, small, picture, first, end, map);
  });
}

}  // namespace smalti::salient
#endif
