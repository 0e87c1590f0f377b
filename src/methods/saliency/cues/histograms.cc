#include "methods/saliency/cues/histograms.h"

#include <cstring>
#include <utility>

#include "methods/saliency/cues/texture.h"

namespace smalti::salient {

Histograms count_bins(const LabImage& lab, const Plane<std::int32_t>& gradient, const Runs& runs,
                      const Regions& regions) {
  const float mean_a = weighted_mean(regions.a, regions.area);
  const float mean_b = weighted_mean(regions.b, regions.area);
  // The sampled pixels' bins, sorted by superpixel. Runs are copied in pieces of one size, which is
  // quicker, so each superpixel has room for a piece too many.
  constexpr int kCopy = kMaxLanes;
  std::vector<int> start(regions.count + 1);
  for (int p = 0; p < regions.count; ++p)
    start[p + 1] = start[p] + static_cast<int>(regions.area[p]) + kCopy;
  std::vector<int> end = start;
  Image<std::uint16_t> sorted(start.back(), 1);
  std::uint16_t* samples = sorted.row(0);
  Plane<std::uint16_t> row(lab.width(), 1);
  for (int y = 0; y < lab.height(); y += 2) {
    bin_row(lab, gradient, mean_a, mean_b, y, row.row(0));
    for (int run = runs.first[y], x = 0; run < runs.first[y + 1]; x = runs.end[run++]) {
      std::uint16_t* to = samples + end[runs.label[run]];
      const int length = runs.end[run] - x;
      for (int i = 0; i < length; i += kCopy)
        std::memcpy(to + i, row.row(0) + x + i, kCopy * sizeof *to);
      end[runs.label[run]] += length;
    }
  }

  Histograms result{.pixels = Values(regions.count)};
  std::vector<int> tally(kBins);
  std::vector<int> number(kBins, -1);  // Only the bins that are used get one.
  std::vector<int> found(kBins + 1);
  for (int p = 0; p < regions.count; ++p) {
    std::size_t kinds = 0;
    for (const int bin : std::span(samples + start[p], samples + end[p])) {
      found[kinds] = bin;
      kinds += tally[bin]++ == 0;
    }
    for (const int bin : std::span(found.data(), kinds)) {
      if (number[bin] < 0) {
        number[bin] = result.bins();
        result.totals.push_back(1);
      }
      result.totals[number[bin]] += static_cast<float>(tally[bin]);
      result.counts.target.push_back(number[bin]);
      result.counts.value.push_back(static_cast<float>(std::exchange(tally[bin], 0)));
    }
    result.counts.end_vertex();
    result.pixels[p] = static_cast<float>(std::max(end[p] - start[p], 1));
  }
  return result;
}

Values rarity(const Histograms& histograms) {
  const Graph& counts = histograms.counts;
  Values result(counts.vertices());
  for (int p = 0; p < counts.vertices(); ++p) {
    float sum = 0;
    for (int i = counts.first[p]; i < counts.first[p + 1]; ++i) {
      sum += counts.value[i] * counts.value[i] / histograms.totals[counts.target[i]];
    }
    result[p] = sum / histograms.pixels[p];
  }
  return result;
}

Values purity(const Histograms& histograms, const std::vector<int>& level_of, int levels) {
  const Graph& counts = histograms.counts;
  const Values totals(histograms.totals.data(), histograms.totals.size());
  std::vector<Values> at_level(levels, Values(totals.size()));
  for (int p = 0; p < counts.vertices(); ++p) {
    for (int i = counts.first[p]; i < counts.first[p + 1]; ++i) {
      at_level[level_of[p]][counts.target[i]] += counts.value[i];
    }
  }
  const float everything = totals.sum();
  Values result(levels);
  Values held(totals.size());
  for (int level = levels - 1; level >= 0; --level) {
    held += at_level[level];
    const float pixels = std::max(total(held), 1.0F);
    const float by_chance = pixels / everything;
    result[level] = (total(held * held / totals) / pixels - by_chance) / (1 - by_chance);
  }
  return result;
}

}  // namespace smalti::salient
