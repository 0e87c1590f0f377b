#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/execution.h"
#include "core/pipeline.h"
#include "io/photo/memory_gate.h"
#include "io/photo/photo_folder.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"
#include "smalti/saliency_files.h"
#include "workflows/saliency/map_file.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

/// So many images' curves wait to be added, which is done in order so that threads change nothing.
constexpr std::size_t kPairsAtOnce = 1024;

struct Pair {
  fs::path map;
  fs::path mask;
};

struct Outcome {
  SaliencyScores scores;
  bool resized = false;
  std::string failure;
};

Outcome score_pair(const Pair& pair, MemoryGate& gate) {
  const auto memory = gate.enter(working_memory(read_photo_shape(pair.map)) +
                                 working_memory(read_photo_shape(pair.mask)));
  const Image<std::uint8_t> map = read_map(pair.map);
  const Image<std::uint8_t> mask = read_mask(pair.mask);
  const bool resized = map.width() != mask.width() || map.height() != mask.height();
  if (resized && map.width() == mask.height() && map.height() == mask.width()) {
    throw InputError(fmt::format("{} is {} x {} and {} is {} x {}: one of them lies on its side",
                                 pair.map.string(), map.width(), map.height(), pair.mask.string(),
                                 mask.width(), mask.height()));
  }
  return {score_saliency(map, mask), resized};
}

std::vector<Pair> match_folders(const fs::path& result, const fs::path& truth,
                                SaliencyScoreReport& report) {
  const PhotoFolder maps(result);
  const PhotoFolder masks(truth);
  std::vector<Pair> pairs;
  std::set<fs::path> matched_stems;
  for (const fs::path& mask : masks.photos()) {
    try {
      if (masks.find(mask.stem()) != mask) continue;
      const std::optional<fs::path> map = maps.find(mask.stem());
      if (!map)
        throw InputError(fmt::format("{} has no map in {}", mask.string(), result.string()));
      pairs.push_back({*map, mask});
      matched_stems.insert(map->stem());
    } catch (const InputError& error) {
      report.failures.emplace_back(error.what());
    }
  }
  if (pairs.empty()) {
    throw InputError(fmt::format(
        "none of the {} maps in {} pairs with one of the {} masks in {}: pairs share their stem{}",
        maps.photos().size(), result.string(), masks.photos().size(), truth.string(),
        report.failures.empty() ? "" : ", and " + report.failures.front()));
  }
  for (const fs::path& map : maps.photos()) {
    if (matched_stems.contains(map.stem())) continue;
    report.warnings.push_back(fmt::format("{} has no mask in {}", map.string(), truth.string()));
  }
  return pairs;
}

std::vector<Pair> find_pairs(const fs::path& result, const fs::path& truth,
                             SaliencyScoreReport& report) {
  std::error_code ignored;
  if (fs::is_directory(result, ignored)) return match_folders(result, truth, report);
  if (!fs::is_directory(truth, ignored)) return {{result, truth}};
  const std::optional<fs::path> mask = PhotoFolder(truth).find(result.stem());
  if (!mask) throw InputError(fmt::format("{} has no mask in {}", result.string(), truth.string()));
  return {{result, *mask}};
}

void score_pairs(std::span<const Pair> pairs, const Context& context, SaliencyScoreReport& report) {
  Progress progress(context, "scoring", pairs.size());
  MemoryGate gate;
  parallel_for_in_order(
      pairs.size(), kPairsAtOnce,
      [&](std::size_t i) {
        throw_if_cancelled(context);
        try {
          return score_pair(pairs[i], gate);
        } catch (const InputError& error) {
          return Outcome{.failure = error.what()};
        }
      },
      [&](std::size_t, const Outcome& outcome) {
        report.scores.add(outcome.scores);
        if (outcome.resized) ++report.resized;
        if (!outcome.failure.empty()) report.failures.push_back(outcome.failure);
        progress.advance();
      });
}

}  // namespace

SaliencyScoreReport score_saliency_files(const std::string& result, const std::string& truth,
                                         const Context& context) {
  SaliencyScoreReport report;
  run_job(context, [&] { score_pairs(find_pairs(result, truth, report), context, report); });
  if (report.scores.images == 0) throw InputError(report.failures.back());
  return report;
}

}  // namespace smalti
