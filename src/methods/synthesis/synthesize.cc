// The steps of the algorithm, for every device.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <numbers>
#include <utility>

#include "core/memory.h"
#include "methods/synthesis/fill.h"
#include "methods/synthesis/job.h"
#include "methods/synthesis/noise.h"
#include "methods/synthesis/options.h"
#include "methods/synthesis/soften.h"
#include "methods/synthesis/tally.h"
#include "methods/synthesis/tiles.h"
#include "smalti/error.h"

namespace smalti {
namespace synthesis {
namespace {

constexpr float kLargestVoxel = 1e12F;

/// Returns the largest magnitude.
float check_voxels(const VolumeView& volume, const std::string& name) {
  // Magnitudes order as their bits do, with NaN above all; and integers vectorise.
  std::int32_t largest = 0;
  for (const float voxel : volume) {
    largest = std::max(largest, std::bit_cast<std::int32_t>(voxel) & 0x7FFFFFFF);
  }
  const auto magnitude = std::bit_cast<float>(largest);
  if (!std::isfinite(magnitude)) throw InputError(name + " has NaN or infinite voxels");
  if (magnitude > kLargestVoxel) {
    throw InputError(fmt::format("{} has voxels beyond {:g}", name, kLargestVoxel));
  }
  return magnitude;
}

/// Returns the largest magnitude in the target's contrasts.
float check_input(const SynthesisInput& input, bool labels) {
  const Extent& size = input.target.size;
  if (input.target.data == nullptr || Box{{}, size}.empty())
    throw InputError("the target is empty");
  if (input.sources.empty()) throw InputError("the atlas is empty");
  if (input.sources.size() != input.outputs.size()) {
    throw InputError(fmt::format("the atlas has {} sources but {} outputs", input.sources.size(),
                                 input.outputs.size()));
  }
  for (const double step : input.spacing) {
    if (!(step > 0 && std::isfinite(step))) throw InputError("the spacing must be positive");
  }
  if (!std::isfinite(input.background)) throw InputError("the background must be finite");
  if (input.want_probabilities && !labels) throw InputError("only labels have probabilities");
  if (input.mask.data != nullptr && input.mask.size != size) {
    throw InputError("the mask and the target differ in size");
  }

  std::vector<std::pair<VolumeView, std::string>> volumes{{input.target, "the target"}};
  for (const Contrast& contrast : input.more_contrasts) {
    volumes.emplace_back(contrast.target, "a further contrast");
  }
  for (std::size_t i = 0; i < input.sources.size(); ++i) {
    volumes.emplace_back(input.sources[i], fmt::format("source {}", i));
    volumes.emplace_back(input.outputs[i], fmt::format("output {}", i));
  }
  for (const Contrast& contrast : input.more_contrasts) {
    if (contrast.sources.size() != input.sources.size()) {
      throw InputError("each contrast needs a source for each output");
    }
    for (const VolumeView& source : contrast.sources)
      volumes.emplace_back(source, "a source of a further contrast");
  }
  std::vector<float> largest(volumes.size());
  parallel_for(volumes.size(), [&](std::size_t i) {
    const auto& [volume, name] = volumes[i];
    if (volume.data == nullptr || volume.size != size) {
      throw InputError(name + " and the target differ in size");
    }
    largest[i] = check_voxels(volume, name);
  });
  return *std::ranges::max_element(std::span(largest).first(1 + input.more_contrasts.size()));
}

/// Along an axis of one voxel, every shift and every layer of a patch is the same, so one of each
/// will do. Such axes also go last, which moves no voxel and keeps the kernels' rows long.
void drop_flat_axes(Job& job) {
  SynthesisInput& input = job.input;
  Extent size = input.target.size;
  for (int axis = 2; axis >= 0; --axis) {
    if (size[axis] > 1) continue;
    job.least_weight /= static_cast<float>(job.search[axis]);
    job.search[axis] = job.patch[axis] = 1;
    const auto put_last = [axis](auto& sizes) {
      std::rotate(sizes.begin() + axis, sizes.begin() + axis + 1, sizes.end());
    };
    for (Extent* sizes : {&size, &job.search, &job.patch}) put_last(*sizes);
    put_last(input.spacing);
  }
  const auto resize = [&](std::vector<VolumeView>& volumes) {
    for (VolumeView& volume : volumes) volume.size = size;
  };
  input.target.size = input.mask.size = size;
  resize(input.sources);
  resize(input.outputs);
  for (Contrast& contrast : input.more_contrasts) {
    contrast.target.size = size;
    resize(contrast.sources);
  }
}

Job make_job(const SynthesisInput& input, const SynthesisOptions& options,
             SynthesisSummary& summary) {
  Job job{.input = input, .labels = options.kind == OutputKind::kLabels};
  const float largest = check_input(input, job.labels);
  summary.search = job.search = search_size(options.search, input.spacing);
  summary.patch = job.patch = patch_size(options.patch, input.spacing);
  drop_flat_axes(job);
  const auto patch_voxels = static_cast<double>(voxel_count(job.patch));
  if (options.preset == Preset::kPaper) {
    const double sigma = options.sigma ? *options.sigma : estimate_noise(input);
    summary.sigma = sigma;
    const double scale = std::sqrt(std::numbers::log2e / (2 * patch_voxels * options.beta)) / sigma;
    job.scale = static_cast<float>(std::min(scale, 1e20));
  } else {
    // A power of two, which rounds nothing, brings the target to about 1. The floor only keeps an
    // exact match from dividing by zero: it is near the square of a float's precision there.
    job.adaptive = true;
    job.soft_labels = job.labels && input.soft_labels;
    job.scale = largest > 1e-20F ? std::ldexp(1.0F, -std::ilogb(largest)) : 1.0F;
    job.slope = static_cast<float>(options.beta / 4 * std::numbers::ln2);
    job.floor = static_cast<float>(1e-14 * patch_voxels);
  }
  return job;
}

void allocate_result(const Job& job, SynthesisResult& result) {
  const SynthesisInput& input = job.input;
  if (job.labels) {
    result.labels = labels_in(input.outputs, {{}, input.target.size});
    if (input.mask.data != nullptr) {
      const VolumeView background{&input.background, {1, 1, 1}};
      const std::vector<int> atlas = std::exchange(result.labels, {});
      std::ranges::set_union(atlas, labels_in({&background, 1}, {{}, background.size}),
                             std::back_inserter(result.labels));
    }
  }
  const std::size_t voxels = voxel_count(input.target.size);
  const std::size_t probabilities = input.want_probabilities ? result.labels.size() : 0;
  const std::size_t volumes = 1 + (input.want_uncertainty ? 1 : 0) + probabilities;
  require_memory(static_cast<double>(volumes * voxels * sizeof(float)), "the result");
  result.voxels.resize(voxels);
  if (input.want_uncertainty) result.uncertainty.resize(voxels);
  result.probabilities.resize(probabilities);
  for (auto& probability : result.probabilities) probability.resize(voxels);
}

std::unique_ptr<Matcher> make_matcher(const Job& job, const Context& context) {
  return (context.device == "cpu" ? cpu_matcher : gpu_matcher)(job, context);
}

/// Matches the tiles batch by batch, and keeps a tile's sums only until its slices are written.
void vote(const Job& job, Matcher& matcher, const Context& context, SynthesisResult& result) {
  std::vector<Tile> all = plan_tiles(job, matcher.tile_size());
  if (all.empty()) throw InputError("the mask is empty");
  const std::span<Tile> tiles = all;
  Progress progress(context, "matching patches", tiles.size());
  std::size_t oldest = 0;
  int written = 0;
  for (std::size_t matched = 0; matched < tiles.size();) {
    const std::size_t count = matcher.match(tiles.subspan(matched), progress);
    if (job.soft_labels)
      parallel_for(count, [&](std::size_t i) { soften(job, tiles[matched + i]); });
    matched += count;
    const int complete = matched == tiles.size()
                             ? job.input.target.size[2]
                             : std::max(tiles[matched].voted.origin[2] - kSoftening[2], 0);
    tally(job, tiles.subspan(oldest, matched - oldest), written, complete, result);
    written = complete;
    while (oldest < matched && tiles[oldest].voted.end(2) <= written) tiles[oldest++].sums.reset();
  }
}

/// Adds the sums of the job's atlases from `first` up to `last`.
void add_atlases(const Job& whole, std::size_t first, std::size_t last, const Context& context,
                 Tile& total) {
  Job job = whole;
  for (auto* volumes : {&job.input.sources, &job.input.outputs}) {
    *volumes = std::vector(volumes->begin() + first, volumes->begin() + last);
  }
  const auto matcher = make_matcher(job, context);
  std::vector<Tile> tiles = plan_tiles(job, matcher->tile_size());
  if (tiles.empty()) throw InputError("the mask is empty");
  Progress progress(context, "matching patches", tiles.size());
  for (std::span<Tile> rest = tiles; !rest.empty();) {
    const std::size_t count = matcher->match(rest, progress);
    parallel_for(count, [&](std::size_t i) { move_sums(rest[i], total); });
    rest = rest.subspan(count);
  }
}

}  // namespace
}  // namespace synthesis

SynthesisResult synthesize(const SynthesisInput& input, const SynthesisOptions& options,
                           const Context& context) {
  using namespace synthesis;
  const Stopwatch stopwatch;
  check_options(options);
  if (!input.more_contrasts.empty()) check_several_contrasts(options, context);
  SynthesisResult result;
  SynthesisSummary& summary = result.summary;
  run_job(context, [&] {
    const Job job = make_job(input, options, summary);
    const auto matcher = make_matcher(job, context);
    allocate_result(job, result);
    vote(job, *matcher, context, result);
    fill_unmatched(job, context, result);
    matcher->describe(summary);
    summary.comparisons = static_cast<double>(summary.voxels) *
                          static_cast<double>(input.sources.size() * voxel_count(job.search));
  });
  summary.seconds = stopwatch.seconds();
  return result;
}

void synthesize_by_count(const SynthesisInput& input, std::span<const std::size_t> counts,
                         const std::function<void(SynthesisResult)>& take,
                         const SynthesisOptions& options, const Context& context) {
  using namespace synthesis;
  check_options(options);
  if (options.preset != Preset::kPaper) throw InputError("only the paper preset's sums add up");
  if (!input.more_contrasts.empty()) check_several_contrasts(options, context);
  run_job(context, [&] {
    SynthesisResult blank;
    const Job job = make_job(input, options, blank.summary);
    allocate_result(job, blank);
    Tile total = whole_tile(job, blank);
    std::size_t done = 0;
    for (const std::size_t count : counts) {
      if (count < std::max<std::size_t>(done, 1) || count > input.sources.size()) {
        throw InputError("the counts must ascend from 1 to the number of atlases");
      }
      if (count > done) add_atlases(job, std::exchange(done, count), count, context, total);
      SynthesisResult result = blank;
      tally(job, {&total, 1}, 0, job.input.target.size[2], result);
      fill_unmatched(job, context, result);
      take(std::move(result));
    }
  });
}

}  // namespace smalti
