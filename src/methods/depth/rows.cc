#include "methods/depth/rows.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/depth/rows.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/depth/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {
namespace {

/// The columns of a row that lie inside the image, counted from the row's start.
struct Inside {
  Inside(int x, int count, int width) : begin(std::max(-x, 0)), end(std::min(count, width - x)) {}

  template <class T>
  void repeat_edges(T* row, int count) const {
    std::fill(row, row + begin, row[begin]);
    std::fill(row + end, row + count, row[end - 1]);
  }

  int begin;
  int end;
};

template <class T>
void read_samples(ImageView<const T> view, int x, int y, int count, float scale, float* out) {
  const hn::Rebind<T, FloatTag> d;
  const Inside inside(x, count, view.width);
  const T* row = view.row(std::clamp(y, 0, view.height - 1));
  for (int i = inside.begin; i < inside.end; i += kLanes) {
    const int left = inside.end - i;
    const auto raw =
        left >= kLanes ? hn::LoadU(d, row + (x + i)) : hn::LoadN(d, row + (x + i), left);
    Floats values;
    if constexpr (std::is_same_v<T, float>) {
      values = hn::IfThenElseZero(hn::And(hn::IsFinite(raw), hn::Gt(raw, all(0))), raw);
    } else {
      values = hn::ConvertTo(kFloats, hn::PromoteTo(kInts, raw));
    }
    store(values * all(scale), out + i);
  }
  inside.repeat_edges(out, count);
}

template <class T>
void write_samples(ImageView<T> view, const Target& target, int x, int y, int count, float scale,
                   const float* values) {
  const hn::Rebind<T, FloatTag> d;
  const Floats least = all(target.least);
  const Floats most = all(target.most);
  T* row = &view(x, y);
  for (int i = 0; i < count; i += kLanes) {
    const Floats held = hn::Clamp(load(values + i) * all(scale), least, most);
    hn::Vec<decltype(d)> samples;
    if constexpr (std::is_same_v<T, float>) {
      samples = held;
    } else {
      samples = hn::DemoteTo(d, hn::NearestInt(held));
    }
    if (count - i >= kLanes) {
      hn::StoreU(samples, d, row + i);
    } else {
      hn::StoreN(samples, d, row + i, count - i);
    }
  }
}

constexpr int kBytes = 4 * kLanes;

/// Packs kBytes pixels.
HWY_INLINE void pack(const std::uint8_t* pixels, int channels, Colours colours,
                     std::uint32_t* out) {
  const hn::ScalableTag<std::uint8_t> d;
  hn::Vec<decltype(d)> red, green, blue, alpha;
  if (channels == 3) {
    hn::LoadInterleaved3(d, pixels, red, green, blue);
  } else if (channels == 4) {
    hn::LoadInterleaved4(d, pixels, red, green, blue, alpha);
  } else if (channels == 2) {
    hn::LoadInterleaved2(d, pixels, red, alpha);
    green = blue = red;
  } else {
    green = blue = red = hn::LoadU(d, pixels);
  }
  if (colours == Colours::kOpponent) {
    const auto luma = hn::ShiftRight<1>(hn::AverageRound(hn::AverageRound(red, blue), green));
    const auto less_green = [&](auto channel) HWY_ATTR {
      const auto centred = hn::AverageRound(channel, hn::Not(green));
      return hn::Min(hn::SaturatedSub(centred, hn::Set(d, 64)), hn::Set(d, 127));
    };
    red = less_green(red);
    blue = less_green(blue);
    green = luma;
  }
  hn::StoreInterleaved4(red, green, blue, hn::Zero(d), d, reinterpret_cast<std::uint8_t*>(out));
}

}  // namespace

void read_depth(const Source& source, int x, int y, int count, float scale, float* out) {
  std::visit([&](auto view) { read_samples(view, x, y, count, scale, out); }, source);
}

void write_depth(const Target& target, int x, int y, int count, float scale, const float* values) {
  std::visit([&](auto view) { write_samples(view, target, x, y, count, scale, values); },
             target.view);
}

void read_guide(PictureView guide, int x, int y, int count, Colours colours, std::uint32_t* out) {
  const Inside inside(x, count, guide.width);
  const std::uint8_t* pixels = &guide(x + inside.begin, std::clamp(y, 0, guide.height - 1));
  const int length = inside.end - inside.begin;
  if (length >= kBytes) {
    for (int i = 0; i < length; i += kBytes) {
      const int at = std::min(i, length - kBytes);
      pack(pixels + at * guide.channels, guide.channels, colours, out + inside.begin + at);
    }
  } else {
    std::uint8_t padded[4 * kBytes] = {};
    std::uint32_t packed[kBytes];
    std::copy_n(pixels, length * guide.channels, padded);
    pack(padded, guide.channels, colours, packed);
    std::copy_n(packed, length, out + inside.begin);
  }
  inside.repeat_edges(out, count);
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::depth {

HWY_EXPORT(read_depth);
HWY_EXPORT(read_guide);
HWY_EXPORT(write_depth);

void read_row(const Source& source, int x, int y, int count, float scale, float* out) {
  HWY_DYNAMIC_DISPATCH(read_depth)(source, x, y, count, scale, out);
}

void read_row(PictureView guide, int x, int y, int count, Colours colours, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(read_guide)(guide, x, y, count, colours, out);
}

void write_row(const Target& target, int x, int y, int count, float scale, const float* values) {
  HWY_DYNAMIC_DISPATCH(write_depth)(target, x, y, count, scale, values);
}

}  // namespace smalti::depth
#endif
