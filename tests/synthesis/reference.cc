#include "synthesis/reference.h"

#include <algorithm>
#include <cmath>

namespace smalti::reference {
namespace {

double extended(const VolumeView& volume, const Extent& p) {
  return volume(std::clamp(p[0], 0, volume.size[0] - 1), std::clamp(p[1], 0, volume.size[1] - 1),
                std::clamp(p[2], 0, volume.size[2] - 1));
}

/// Every position from `low` to `high`, inclusive, x fastest.
std::vector<Extent> positions(const Extent& low, const Extent& high) {
  std::vector<Extent> all;
  for (int z = low[2]; z <= high[2]; ++z) {
    for (int y = low[1]; y <= high[1]; ++y) {
      for (int x = low[0]; x <= high[0]; ++x) all.push_back({x, y, z});
    }
  }
  return all;
}

std::vector<Extent> voxels(const Extent& size) {
  return positions({}, {size[0] - 1, size[1] - 1, size[2] - 1});
}

std::vector<Extent> offsets(const Extent& window) {
  return positions({-window[0] / 2, -window[1] / 2, -window[2] / 2},
                   {window[0] / 2, window[1] / 2, window[2] / 2});
}

Extent plus(const Extent& a, const Extent& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }

/// The voxel's index, or -1 outside the volume or the mask.
std::ptrdiff_t index_in_mask(const SynthesisInput& input, const Extent& p) {
  const Extent& size = input.target.size;
  for (int i = 0; i < 3; ++i) {
    if (p[i] < 0 || p[i] >= size[i]) return -1;
  }
  const std::ptrdiff_t at = (p[2] * size[1] + p[1]) * size[0] + p[0];
  return input.mask.data == nullptr || input.mask.data[at] != 0 ? at : -1;
}

}  // namespace

Published::Published(const SynthesisInput& input, const Setting& setting)
    : size_(input.target.size), setting_(setting) {
  for (int i = 0; i < 3; ++i) {
    margin_[i] = setting.search[i] / 2 + setting.patch[i] / 2;
    padded_[i] = size_[i] + 2 * margin_[i];
  }
  const std::vector<Extent> all = voxels(padded_);
  const auto pad = [&](const VolumeView& volume) {
    std::vector<double> padded;
    padded.reserve(all.size());
    for (const Extent& p : all) {
      padded.push_back(extended(volume, plus(p, {-margin_[0], -margin_[1], -margin_[2]})));
    }
    return padded;
  };
  target_ = pad(input.target);
  for (const VolumeView& source : input.sources) sources_.push_back(pad(source));
  for (const VolumeView& output : input.outputs) outputs_.push_back(pad(output));
}

void Published::compute(int first_row, int last_row, std::vector<double>& result) const {
  const std::ptrdiff_t row = padded_[0];
  const std::ptrdiff_t slice = row * padded_[1];
  const auto [px, py, pz] = setting_.patch;
  const std::ptrdiff_t corner = -(pz / 2 * slice + py / 2 * row + px / 2);
  const double h = 2.0 * px * py * pz * setting_.beta * setting_.sigma * setting_.sigma;
  const std::vector<Extent> search = offsets(setting_.search);
  for (int r = first_row; r < last_row; ++r) {
    for (int x = 0; x < size_[0]; ++x) {
      const std::ptrdiff_t centre =
          (r / size_[1] + margin_[2]) * slice + (r % size_[1] + margin_[1]) * row + x + margin_[0];
      double weights = 0;
      double sum = 0;
      for (std::size_t atlas = 0; atlas < sources_.size(); ++atlas) {
        for (const Extent& offset : search) {
          const std::ptrdiff_t match = centre + offset[2] * slice + offset[1] * row + offset[0];
          const double* a = &target_[centre + corner];
          const double* b = &sources_[atlas][match + corner];
          double distance = 0;
          for (int k = 0; k < pz; ++k) {
            for (int j = 0; j < py; ++j) {
              for (int i = 0; i < px; ++i) {
                const double difference = a[k * slice + j * row + i] - b[k * slice + j * row + i];
                distance += difference * difference;
              }
            }
          }
          const double weight = std::exp(-distance / h);
          weights += weight;
          sum += weight * outputs_[atlas][match];
        }
      }
      result[static_cast<std::size_t>(r) * size_[0] + x] = weights < 2.2e-16 ? NAN : sum / weights;
    }
  }
}

std::vector<double> published(const SynthesisInput& input, const Setting& setting) {
  const Extent& size = input.target.size;
  std::vector<double> result(voxel_count(size));
  Published(input, setting).compute(0, size[1] * size[2], result);
  for (std::size_t i = 0; input.mask.data != nullptr && i < result.size(); ++i) {
    if (input.mask.data[i] == 0) result[i] = NAN;
  }
  return result;
}

void median_fill(std::vector<double>& values, const SynthesisInput& input) {
  for (bool changed = true; changed;) {
    changed = false;
    const std::vector<double> before = values;
    for (const Extent& p : voxels(input.target.size)) {
      const std::ptrdiff_t at = index_in_mask(input, p);
      if (at < 0 || !std::isnan(before[at])) continue;
      std::vector<double> near;
      for (const Extent& offset : offsets({3, 3, 3})) {
        const std::ptrdiff_t other = index_in_mask(input, plus(p, offset));
        if (other >= 0 && !std::isnan(before[other])) near.push_back(before[other]);
      }
      if (near.empty()) continue;
      std::sort(near.begin(), near.end());
      values[at] = (near[(near.size() - 1) / 2] + near[near.size() / 2]) / 2;
      changed = true;
    }
  }
}

std::vector<double> adaptive(const SynthesisInput& input, const Setting& setting) {
  std::vector<double> sums(voxel_count(input.target.size));
  std::vector<double> counts(sums.size());
  const std::vector<Extent> search = offsets(setting.search);
  const std::vector<Extent> patch = offsets(setting.patch);
  for (const Extent& centre : voxels(input.target.size)) {
    if (index_in_mask(input, centre) < 0) continue;
    std::vector<double> weights;
    for (std::size_t atlas = 0; atlas < input.sources.size(); ++atlas) {
      for (const Extent& offset : search) {
        double distance = 0;
        for (const Extent& within : patch) {
          const Extent p = plus(centre, within);
          const auto add = [&](const VolumeView& target, const VolumeView& source) {
            distance += std::pow(extended(target, p) - extended(source, plus(p, offset)), 2);
          };
          add(input.target, input.sources[atlas]);
          for (const Contrast& more : input.more_contrasts) add(more.target, more.sources[atlas]);
        }
        weights.push_back(distance / static_cast<double>(patch.size()));
      }
    }
    const double least = *std::min_element(weights.begin(), weights.end());
    double total = 0;
    for (double& w : weights)
      total += w = std::exp(-(w - least) / (setting.beta * least / 4 + 1e-30));
    for (const Extent& within : patch) {
      const Extent p = plus(centre, within);
      const std::ptrdiff_t at = index_in_mask(input, p);
      if (at < 0) continue;
      counts[at] += 1;
      auto weight = weights.begin();
      for (const VolumeView& output : input.outputs) {
        for (const Extent& offset : search) {
          sums[at] += *weight++ / total * extended(output, plus(p, offset));
        }
      }
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = counts[i] > 0 ? sums[i] / counts[i] : NAN;
  return sums;
}

}  // namespace smalti::reference
