#include "bilateral/reference.h"

#include <algorithm>
#include <cmath>

namespace smalti::reference {
namespace {

int mirror(int i, int size) {
  while (size > 1 && (i < 0 || i >= size)) i = i < 0 ? -i : 2 * (size - 1) - i;
  return size > 1 ? i : 0;
}

double weigh(Falloff shape, double distance, double sigma) {
  const double x = distance / sigma;
  if (shape == Falloff::kGaussian) return std::exp(-0.5 * x * x);
  if (shape == Falloff::kExponential) return std::exp(-x);
  if (shape == Falloff::kLorentzian) return 2 / (2 + x * x);
  return shape == Falloff::kFlat || distance <= sigma ? 1 : 0;
}

std::vector<double> lab(const std::vector<double>& rgb, double white) {
  constexpr double kToXyz[3][3] = {{0.4124564, 0.3575761, 0.1804375},
                                   {0.2126729, 0.7151522, 0.0721750},
                                   {0.0193339, 0.1191920, 0.9503041}};
  double f[3];
  for (int i = 0; i < 3; ++i) {
    double t = 0;
    for (int c = 0; c < 3; ++c) {
      const double v = rgb[c % rgb.size()] / white;
      t += kToXyz[i][c] * (v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4));
    }
    t /= kToXyz[i][0] + kToXyz[i][1] + kToXyz[i][2];
    const double delta = 6.0 / 29;
    f[i] = t > delta * delta * delta ? std::cbrt(t) : t / (3 * delta * delta) + 4.0 / 29;
  }
  return {(116 * f[1] - 16) * white / 100, 500 * (f[0] - f[1]) * white / 100,
          200 * (f[1] - f[2]) * white / 100};
}

std::vector<double> colour(const Samples& guide, int x, int y, const BilateralOptions& options) {
  std::vector<double> v(guide.channels < 3 ? 1 : 3);
  for (int c = 0; c < static_cast<int>(v.size()); ++c) v[c] = guide.at(x, y, c);
  if (options.weights == WeightSpace::kLab) return lab(v, options.white.value_or(NAN));
  if (v.size() == 1 || options.weights.value_or(WeightSpace::kRgb) == WeightSpace::kRgb) return v;
  const double luma = 0.299 * v[0] + 0.587 * v[1] + 0.114 * v[2];
  if (options.weights == WeightSpace::kLuma) return {luma};
  return {luma, (v[2] - luma) / 1.772, (v[0] - luma) / 1.402};
}

double spatial(int dx, int dy, const BilateralOptions& options) {
  const double distance = std::sqrt(dx * dx + dy * dy);
  if (options.window == BilateralWindow::kDisc && distance > options.radius) return 0;
  if (options.spatial_function) return options.spatial_function(dx, dy);
  return weigh(options.spatial.value_or(Falloff::kGaussian), distance,
               options.sigma_space.value_or(NAN));
}

}  // namespace

Samples bilateral(const Samples& image, const Samples& guide, const BilateralOptions& options) {
  const int colours = image.channels < 3 ? 1 : 3;
  const int radius = options.radius.value_or(-1);
  std::vector<std::vector<double>> keys;
  std::vector<double> trust;
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      keys.push_back(colour(guide, x, y, options));
      bool finite = std::ranges::all_of(keys.back(), [](double v) { return std::isfinite(v); });
      for (int c = 0; c < image.channels; ++c) finite &= std::isfinite(image.at(x, y, c));
      trust.push_back(!finite ? 0 : image.channels > colours ? image.at(x, y, colours) : 1);
    }
  }
  std::vector<double> f;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) f.push_back(spatial(dx, dy, options));
  }

  Samples out = image;
  for (int p = 0; p < image.width * image.height; ++p) {
    double sums[3] = {};
    double total = 0;
    for (int tap = 0; tap < static_cast<int>(f.size()) && trust[p] > 0; ++tap) {
      const int x = mirror(p % image.width + tap % (2 * radius + 1) - radius, image.width);
      const int y = mirror(p / image.width + tap / (2 * radius + 1) - radius, image.height);
      const int q = y * image.width + x;
      if (trust[q] == 0) continue;
      double distance = 0;
      for (std::size_t c = 0; c < keys[p].size(); ++c)
        distance += std::abs(keys[p][c] - keys[q][c]);
      const double weight = trust[q] * f[tap] *
                            (options.range_function ? options.range_function(distance)
                                                    : weigh(options.range, distance,
                                                            options.sigma_range.value_or(NAN)));
      for (int c = 0; c < colours; ++c) sums[c] += weight * image.at(x, y, c);
      total += weight;
    }
    for (int c = 0; c < colours && total > 0; ++c)
      out.values[p * image.channels + c] = sums[c] / total;
  }
  return out;
}

}  // namespace smalti::reference
