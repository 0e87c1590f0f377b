#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/execution.h"
#include "io/nuclei/csv_reader.h"
#include "io/nuclei/database_reader.h"
#include "io/photo/memory_gate.h"
#include "io/photo/photo_folder.h"
#include "smalti/error.h"
#include "smalti/nuclei_results.h"
#include "workflows/nuclei_results/label_file.h"
#include "workflows/nuclei_results/pixel_size_tables.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

struct Pair {
  fs::path result;
  fs::path truth;
  std::optional<PixelSize> pixel;
  NucleiScores scores;
  std::string failure;
};

/// By stem. Where there is both a .sqlite and a .csv, the .csv.
std::map<std::string, fs::path> results_in(const fs::path& folder) {
  std::map<std::string, fs::path> results;
  const PhotoFolder listing(folder);
  for (const fs::path& path : listing.others()) {
    const std::string extension = folded_name(path.extension());
    if (extension == ".sqlite") results.try_emplace(path.stem(), path);
    if (extension == ".csv" && path.stem() != "mpp") results[path.stem()] = path;
  }
  return results;
}

std::vector<Pair> match_folders(const fs::path& result, const fs::path& truth,
                                NucleiScoreReport& report) {
  const PhotoFolder truths(truth);
  std::map<std::string, fs::path> results = results_in(result);
  std::vector<Pair> pairs;
  for (const fs::path& labels : truths.photos()) {
    if (truths.find(labels.stem()) != labels) continue;
    if (auto found = results.extract(labels.stem())) {
      pairs.push_back({found.mapped(), labels});
    } else {
      report.failures.push_back(
          fmt::format("{} has no result in {}", labels.string(), result.string()));
    }
  }
  if (pairs.empty()) {
    throw InputError(fmt::format("no .csv or .sqlite in {} has the stem of a label image in {}",
                                 result.string(), truth.string()));
  }
  for (const auto& entry : results) {
    report.warnings.push_back(
        fmt::format("{} has no label image in {}", entry.second.string(), truth.string()));
  }
  return pairs;
}

std::vector<Pair> find_pairs(const fs::path& result, const fs::path& truth,
                             NucleiScoreReport& report) {
  std::error_code ignored;
  if (fs::is_directory(result, ignored)) return match_folders(result, truth, report);
  if (!fs::is_directory(truth, ignored)) return {{result, truth}};
  if (const auto labels = PhotoFolder(truth).find(result.stem())) return {{result, *labels}};
  throw InputError(fmt::format("{} has no label image in {}", result.string(), truth.string()));
}

/// All the truths lie in one folder.
void find_pixel_sizes(std::vector<Pair>& pairs, std::optional<double> given) {
  std::map<std::string, double> sizes;
  for (const fs::path& table : pixel_size_tables(pairs.front().truth)) {
    std::error_code ignored;
    if (!given && sizes.empty() && fs::exists(table, ignored)) sizes = read_pixel_sizes_csv(table);
  }
  // macOS encodes accents in file names unlike those that are typed.
  std::map<std::string, double> folded;
  for (const auto& [name, size] : sizes) folded.emplace(folded_name(name), size);
  for (Pair& pair : pairs) {
    if (given) pair.pixel = {*given};
    for (const fs::path& name : {pair.truth.stem(), pair.truth.filename()}) {
      const auto found = folded.find(folded_name(name));
      if (found != folded.end()) pair.pixel = {found->second};
    }
    for (const fs::path& name : {pair.truth.stem(), pair.truth.filename()}) {
      if (const auto found = sizes.find(name); found != sizes.end()) pair.pixel = {found->second};
    }
  }
}

std::vector<Nucleus> read_result(Pair& pair, LabelView truth) {
  if (!is_nuclei_result(pair.result)) return read_ellipses_csv(pair.result);
  DatabaseReader reader(pair.result);
  const NucleiSource& source = reader.source();
  if (source.width != truth.width || source.height != truth.height) {
    throw InputError(fmt::format("{} is of {} x {} pixels, and {} of {} x {}", pair.result.string(),
                                 source.width, source.height, pair.truth.string(), truth.width,
                                 truth.height));
  }
  if (!pair.pixel) pair.pixel = source.pixel;
  std::vector<Nucleus> nuclei;
  for (auto more = reader.read(); !more.empty(); more = reader.read()) {
    nuclei.insert(nuclei.end(), more.begin(), more.end());
  }
  return nuclei;
}

void score(Pair& pair, MemoryGate& gate) {
  const auto memory = gate.enter(working_memory(read_photo_shape(pair.truth)));
  const Image<std::uint32_t> truth = read_labels(pair.truth);
  const std::vector<Nucleus> nuclei = read_result(pair, truth);
  try {
    pair.scores = score_nuclei(nuclei, truth, pair.pixel);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", pair.result.string(), error.what()));
  }
}

void score_all(std::vector<Pair>& pairs, const Context& context, NucleiScoreReport& report) {
  Progress progress(context, "scoring", pairs.size());
  MemoryGate gate;
  parallel_for(pairs.size(), [&](std::size_t i) {
    try {
      score(pairs[i], gate);
    } catch (const InputError& error) {
      pairs[i].failure = error.what();
    }
    progress.advance();
  });
  int unsized = 0;
  for (const Pair& pair : pairs) {
    report.scores.add(pair.scores);
    if (!pair.failure.empty()) report.failures.push_back(pair.failure);
    if (pair.failure.empty() && !pair.pixel) ++unsized;
  }
  if (unsized > 0) {
    report.warnings.push_back(fmt::format(
        "{} of {} images have no pixel size, and are left out of the scores by size; give --mpp",
        unsized, report.scores.images));
  }
}

}  // namespace

NucleiScoreReport score_nuclei_files(const std::string& result, const std::string& truth,
                                     const NucleiScoreOptions& options, const Context& context) {
  NucleiScoreOptions checked = options;
  validate(option_table(checked));
  NucleiScoreReport report;
  run_job(context, [&] {
    std::vector<Pair> pairs = find_pairs(result, truth, report);
    find_pixel_sizes(pairs, options.mpp);
    score_all(pairs, context, report);
  });
  if (report.scores.images == 0) throw InputError(report.failures.back());
  return report;
}

}  // namespace smalti
