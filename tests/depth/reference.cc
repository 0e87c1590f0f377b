#include "depth/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "depth/scenes.h"

namespace smalti::reference {
namespace {

using namespace depth;

template <class T>
double near(ImageView<const T> image, int x, int y, int channel = 0) {
  return image(std::clamp(x, 0, image.width - 1), std::clamp(y, 0, image.height - 1),
               image.channels < 3 ? 0 : channel);
}

double opponent_distance(PictureView guide, int x, int y, int u, int v) {
  const auto opponent = [&](int i, int j) {
    const double r = near(guide, i, j, 0), g = near(guide, i, j, 1), b = near(guide, i, j, 2);
    const auto less_green = [&](double c) {
      return std::clamp(std::floor((c - g) / 2), -64.0, 63.0);
    };
    return std::array{std::floor(std::ceil((std::ceil((r + b) / 2) + g) / 2) / 2), less_green(r),
                      less_green(b)};
  };
  const auto p = opponent(x, y);
  const auto q = opponent(u, v);
  return std::abs(p[0] - q[0]) + std::abs(p[1] - q[1]) + std::abs(p[2] - q[2]);
}

double rough_exp2(double x) {
  return std::ldexp(1 + x - std::floor(x), static_cast<int>(std::floor(x)));
}

double rough_log2(double x) {
  int exponent = 0;
  const double mantissa = std::frexp(x, &exponent);
  return exponent - 2 + 2 * mantissa;
}

struct Pixel {
  double depth = 0;
  double change = 0;
  double state[kState] = {};
};

/// Weights in the order of depth::Weights.
class WeightReader {
 public:
  WeightReader(const Network& network, double condition, std::size_t start)
      : network_(network), condition_(condition), at_(start) {}

  double next() {
    ++at_;
    return network_.base[at_ - 1] + condition_ * network_.slope[at_ - 1];
  }
  std::vector<double> layer(const std::vector<double>& inputs, int count, bool biased) {
    std::vector<double> sums(count);
    for (double& sum : sums) {
      for (const double input : inputs) sum += next() * input;
      if (biased) sum += next();
    }
    return sums;
  }

 private:
  const Network& network_;
  double condition_;
  std::size_t at_;
};

Pixel pass(WeightReader weights, const Taps& taps, ImageView<const Pixel> pixels, double input,
           PictureView guide, int x, int y) {
  const Pixel& p = pixels(x, y);
  double w_sum = kOwnWeight, pair_sum = kOwnPairWeight;
  double mean = 0, pair_mean = 0, apart = 0, weighted_apart = 0, colour = 0;
  std::vector<double> bends;
  for (const Offset& tap : taps) {
    const double nearness = weights.next();
    double both = 1, bend = 0;
    for (const int sign : {1, -1}) {
      const Pixel& q = pixels(x + sign * tap.x, y + sign * tap.y);
      const double d = q.depth - p.depth;
      const double k = opponent_distance(guide, x, y, x + sign * tap.x, y + sign * tap.y) / 16;
      const double w = rough_exp2(std::max<double>(
          nearness + q.state[2] - rough_exp2(p.state[0]) * k - rough_exp2(p.state[1]) * std::abs(d),
          kLeastExponent));
      w_sum += w;
      mean += w * d;
      apart += std::abs(d) / (2 * kPairs);
      weighted_apart += w * std::abs(d);
      colour += k / (2 * kPairs);
      both *= w;
      bend += d;
    }
    pair_sum += both;
    pair_mean += both * bend;
    bends.push_back(bend);
  }
  const double linear = weights.layer(bends, 1, false)[0];
  const std::vector candidates = {mean / w_sum, pair_mean / pair_sum,
                                  linear / (1 + std::abs(linear) / 2), input - p.depth, p.change};
  std::vector inputs = {w_sum, pair_sum, apart + kFloor, weighted_apart / w_sum + kFloor,
                        colour + kFloor};
  for (double& value : inputs) value = rough_log2(value) / 2;
  for (const double mix : weights.layer(candidates, kMixes, false))
    inputs.push_back(rough_log2(std::abs(mix) + kFloor) / 2 + 1);
  inputs.insert(inputs.end(), p.state, p.state + kState);
  std::vector<double> hidden = weights.layer(inputs, kHidden, true);
  for (double& unit : hidden) unit = std::max(unit, 0.0);
  const std::vector<double> outputs = weights.layer(hidden, kOutputs, true);
  Pixel next;
  for (int i = 0; i < kCandidates; ++i) next.change += kGainScale * outputs[i] * candidates[i];
  next.depth = p.depth + next.change;
  for (int i = 0; i < kState; ++i)
    next.state[i] = std::clamp<double>(outputs[kCandidates + i], -kStateLimit, kStateLimit);
  return next;
}

}  // namespace

Image<double> cost_volume(const Image<float>& depth, PictureView guide,
                          const HypothesisScales& scales, bool holes) {
  Image<double> costs(depth.width(), depth.height(), 258);
  std::ranges::fill(costs.samples(), 0);
  const double ceiling = 1.0 * scales.truncation * scales.truncation;
  for (int y = 0; y < depth.height(); ++y) {
    for (int x = 0; x < depth.width(); ++x) {
      for (int v = y - scales.radius; v <= y + scales.radius; ++v) {
        for (int u = x - scales.radius; u <= x + scales.radius; ++u) {
          const double sample = near(depth.view(), u, v);
          if (holes && sample == 0) continue;
          double colour = 0;
          for (int c = 0; c < 3; ++c)
            colour += std::abs(near(guide, u, v, c) - near(guide, x, y, c)) / 3;
          const double weight =
              std::exp(-std::hypot(u - x, v - y) / scales.space - colour / scales.colour);
          double* slices = &costs(x, y, 1);
          for (int d = -1; d <= 256; ++d)
            slices[d] += weight * std::min(ceiling, (d - sample) * (d - sample));
        }
      }
    }
  }
  return costs;
}

Image<double> network(const Network& network, double condition, double unit,
                      const Image<float>& first, const Image<float>& input, PictureView guide) {
  const auto reach = [](const Taps& taps) {
    int most = 0;
    for (const Offset& tap : taps) most = std::max({most, std::abs(tap.x), std::abs(tap.y)});
    return most;
  };
  int margin = 0;
  for (const Taps& taps : network.taps) margin += reach(taps);
  const int side = margin;
  Image<Pixel> now(first.width() + 2 * side, first.height() + 2 * side);
  Image<Pixel> next(now.width(), now.height());
  const auto centred = [&](Image<Pixel>& image) {
    return image.view().crop({side, side, first.width(), first.height()});
  };
  const auto each = [&](const auto& body) {
    for (int y = -margin; y < first.height() + margin; ++y) {
      for (int x = -margin; x < first.width() + margin; ++x) centred(next)(x, y) = body(x, y);
    }
    std::swap(now, next);
  };
  each([&](int x, int y) {
    Pixel pixel{near(first.view(), x, y) / unit};
    WeightReader weights(network, condition, 0);
    for (double& value : pixel.state) value = weights.next();
    return pixel;
  });
  for (std::size_t i = 0; i < network.taps.size(); ++i) {
    margin -= reach(network.taps[i]);
    const WeightReader weights(network, condition, kState + i * sizeof(Pass) / sizeof(float));
    each([&](int x, int y) {
      return pass(weights, network.taps[i], centred(now), near(input.view(), x, y) / unit, guide, x,
                  y);
    });
  }
  return draw<double>(first.width(), first.height(),
                      [&](int x, int y) { return std::max(unit * centred(now)(x, y).depth, 0.0); });
}

Image<double> guess(const Image<float>& samples, PictureView guide, double step, double offset) {
  const auto pixel = [&](int sample, int count) {
    return static_cast<int>(std::round(step * std::clamp(sample, 0, count - 1) + offset));
  };
  return draw<double>(guide.width, guide.height, [&](int x, int y) {
    const double u = (x - offset) / step;
    const double v = (y - offset) / step;
    double total = 0, weighted = 0;
    for (int j = static_cast<int>(std::floor(v)) - 1; j <= std::floor(v) + 2; ++j) {
      for (int i = static_cast<int>(std::floor(u)) - 1; i <= std::floor(u) + 2; ++i) {
        const double colour =
            opponent_distance(guide, x, y, pixel(i, samples.width()), pixel(j, samples.height()));
        const double weight = rough_exp2(-2.5 * ((i - u) * (i - u) + (j - v) * (j - v)) -
                                         std::min(0.3 * colour, 16.0));
        total += weight;
        weighted += weight * near(samples.view(), i, j);
      }
    }
    return weighted / total;
  });
}

Image<double> smooth(const Image<float>& depth, PictureView guide, const Noise& noise, int stride) {
  const auto biweight = [](double x) { return std::pow(std::max(1 - x * x, 0.0), 2); };
  return draw<double>(depth.width(), depth.height(), [&](int x, int y) {
    const double z = depth(x, y);
    if (z == 0) return z;
    const double limit = 5 * noise.sigma / rough_exp2(-noise.power * rough_log2(z / noise.median));
    const auto like = [&](int u, int v) {
      return near(depth.view(), u, v) == 0
                 ? 0
                 : std::max(1 - opponent_distance(guide, x, y, u, v) / 64, 0.25);
    };
    double total = 1, weighted = 0;
    for (int j = -2 * stride; j <= 2 * stride; j += stride) {
      for (int i = -2 * stride; i <= 2 * stride; i += stride) {
        if (i == 0 && j == 0) continue;
        const double d = near(depth.view(), x + i, y + j) - z;
        const double opposite = near(depth.view(), x - i, y - j) - z;
        const double usable = std::min(like(x + i, y + j), like(x - i, y - j));
        const double in_line = usable > 0 ? biweight((d + opposite) / 2 / limit) : 0;
        const double weight =
            in_line * usable + (1 - in_line) / 2 * biweight(d / limit) * like(x + i, y + j);
        total += weight;
        weighted += weight * d;
      }
    }
    return z + weighted / total;
  });
}

Picture transform_coded(const Picture& depth, double qp) {
  double basis[8][8];
  for (int k = 0; k < 8; ++k) {
    for (int i = 0; i < 8; ++i)
      basis[k][i] =
          std::cos(std::numbers::pi * k * (i + 0.5) / 8) * (k == 0 ? std::sqrt(0.125) : 0.5);
  }
  const auto transform = [&](const auto& image, bool back) {
    const auto factor = [&](int to, int from) {
      return back ? basis[from][to % 8] : basis[to % 8][from];
    };
    return draw<double>(image.width(), image.height(), [&](int x, int y) {
      double sum = 0;
      for (int i = 0; i < 64; ++i)
        sum += factor(x, i % 8) * factor(y, i / 8) * image(x / 8 * 8 + i % 8, y / 8 * 8 + i / 8);
      return sum;
    });
  };
  Image<double> terms = transform(depth, false);
  const double step = std::exp2((qp - 4) / 6);
  for (double& term : terms.samples())
    term = step * std::trunc(term / step + std::copysign(1.0 / 3, term));
  const Image<double> back = transform(terms, true);
  return draw<std::uint8_t>(depth.width(), depth.height(),
                            [&](int x, int y) { return std::clamp(back(x, y), 0.0, 255.0); });
}

}  // namespace smalti::reference
