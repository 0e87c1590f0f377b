#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/execution.h"
#include "core/memory.h"
#include "io/output_file.h"
#include "methods/synthesis/options.h"
#include "smalti/atlas.h"
#include "smalti/devices.h"
#include "smalti/error.h"
#include "workflows/atlas/tables.h"
#include "workflows/atlas/truth.h"
#include "workflows/synthesis/patch_choice.h"
#include "workflows/synthesis/text.h"
#include "workflows/synthesis/votes.h"

namespace smalti {
namespace synthesis {
namespace {

std::vector<int> settle_counts(std::vector<int> counts, int others) {
  if (others < 1) throw InputError("leaving one out needs two subjects or more");
  if (counts.empty()) {
    for (int count = 1; count < others; count *= 2) counts.push_back(count);
    counts.push_back(others);
  }
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  if (counts.back() > others) {
    throw InputError(fmt::format("counts may reach {}, as one subject is left out, but not {}",
                                 others, counts.back()));
  }
  return counts;
}

void average(StudyScore& score) {
  std::vector<double> values;
  for (const std::optional<double>& value : score.values) {
    if (value) values.push_back(*value);
  }
  if (values.empty()) return;
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  score.mean = mean;
  if (count > 1) score.deviation = std::sqrt(squares / (count - 1));
}

/// Each subject is prepared once in all, and registered and resampled once for each target.
class Study {
 public:
  Study(const AtlasStudy& study, const Atlas& atlas, const SynthesisOptions& options,
        const Context& context)
      : study_(study),
        atlas_(atlas),
        options_(options),
        context_(context),
        counts_(settle_counts(study.counts, static_cast<int>(atlas.size()) - 1)),
        searches_(study.searches),
        fingerprints_(atlas.size()) {
    context_.progress = nullptr;
    parallel_for(atlas.size(), [&](std::size_t i) { fingerprints_[i] = atlas.fingerprint(i); });
    if (searches_.empty()) {
      const int usual = search_size(options.search, {1, 1, 1})[0];
      searches_ = {usual - 2, usual, usual + 2};
    }
    for (const int count : counts_) {
      report_.cells.push_back({count});
      for (const Window& search : searches_) report_.cells.push_back({count, window_text(search)});
    }
  }

  void leave_out(std::size_t index) {
    const std::string& name = atlas_.files(index).name;
    const std::shared_ptr<const Pair> pair = atlas_.pair(index);
    if (pair->failure)
      return warn(fmt::format("subject {} is no target: {}", name, *pair->failure));
    const Target target(pair->source, std::nullopt, widest(pair->source.volume.grid));
    std::vector<Subject> voters = place_voters(index, target);
    if (voters.empty()) return warn(fmt::format("subject {} is no target: none fits it", name));
    if (std::ssize(voters) < counts_.back()) {
      warn(fmt::format("only {} subjects vote for {}, in the larger counts too", voters.size(),
                       name));
    }
    level_outputs(voters);
    const Truth truth(*pair, atlas_.contents().kind, voters[0].output_level);
    report_.targets.push_back(name);

    // With no search and equal weights, the method is the plain mean.
    const SynthesisOptions plain{Preset::kPaper, options_.kind, 1, 1, 1e12};
    fill_column(0, plain, target, voters, truth);
    SynthesisOptions options = options_;
    options.patch = choose_patch(voters, target.mask, options_, context_);
    for (std::size_t i = 0; i < searches_.size(); ++i) {
      options.search = searches_[i];
      fill_column(1 + i, options, target, voters, truth);
    }
  }

  AtlasStudyReport finish() {
    if (report_.targets.empty()) {
      std::string message = study_.atlas + ": no subject could be synthesised from the others";
      for (const std::string& warning : report_.warnings) message += "\n  " + warning;
      throw InputError(message);
    }
    for (StudyCell& cell : report_.cells) {
      for (StudyScore& score : cell.scores) {
        score.values.resize(report_.targets.size());
        average(score);
      }
    }
    report_.table = text_table(report_);
    return std::move(report_);
  }

 private:
  void warn(std::string warning) { report_.warnings.push_back(std::move(warning)); }

  void warn_of_no_vote(const std::string& voter, std::size_t left_out, std::string_view cause) {
    warn(fmt::format("subject {} does not vote for {}: {}", voter, atlas_.files(left_out).name,
                     cause));
  }

  Placement placement(std::size_t subjects) const {
    return choose_placement(options_, study_.aligned, subjects);
  }

  SynthesisOptions widest(const Grid& grid) const {
    Extent size = search_size(options_.search, grid.spacing());
    for (const Window& search : searches_) {
      std::ranges::transform(size, search_size(search, grid.spacing()), size.begin(),
                             std::ranges::max);
    }
    SynthesisOptions options = options_;
    options.search = Window(size[0], size[1], size[2]);
    return options;
  }

  /// The subjects that follow it, but for its own scan under another name.
  std::vector<std::size_t> others(std::size_t left_out) {
    std::vector<std::size_t> order;
    for (std::size_t step = 1; step < atlas_.size(); ++step) {
      const std::size_t other = (left_out + step) % atlas_.size();
      if (fingerprints_[other] != fingerprints_[left_out]) {
        order.push_back(other);
      } else {
        warn_of_no_vote(atlas_.files(other).name, left_out, "they are the same scan");
      }
    }
    return order;
  }

  /// As many as the largest count needs, in the order in which they join.
  std::vector<Subject> place_voters(std::size_t left_out, const Target& target) {
    const auto wanted = static_cast<std::size_t>(counts_.back());
    // A subject needs the views of the smallest count that it is part of.
    const auto placement_at = [&](std::size_t rank) {
      return placement(*std::ranges::upper_bound(counts_, static_cast<int>(rank)));
    };
    std::size_t views = 0;
    for (std::size_t rank = 0; rank < wanted; ++rank) views += placement_at(rank).views();
    require_memory(placing_memory(atlas_, target, views + 3, context_),
                   fmt::format("a count of {} subjects (--counts takes fewer)", wanted));

    const Aligner aligner(atlas_, target, placement(wanted).model);
    const std::vector<std::size_t> order = others(left_out);
    std::vector<Subject> voters;
    for (std::size_t next = 0; next < order.size() && voters.size() < wanted;) {
      std::vector<Subject> batch(std::min(wanted - voters.size(), order.size() - next));
      parallel_for(batch.size(), [&](std::size_t i) {
        batch[i] = place_subject(atlas_, order[next + i], target, aligner,
                                 placement_at(voters.size() + i), options_, context_);
      });
      const std::size_t first_rank = voters.size();
      for (std::size_t i = 0; i < batch.size(); ++i, ++next) {
        // A failure moves the rest up, perhaps into a count that needs more views of them.
        if (placement_at(voters.size()).views() != placement_at(first_rank + i).views()) break;
        Subject& subject = batch[i];
        if (const auto& failure = subject.report.failure) {
          warn_of_no_vote(subject.report.name, left_out, *failure);
        } else {
          voters.push_back(std::move(subject));
        }
      }
    }
    return voters;
  }

  /// The cells of every count, for one method.
  void fill_column(std::size_t column, const SynthesisOptions& options, const Target& target,
                   std::span<const Subject> voters, const Truth& truth) {
    std::vector<std::size_t> sizes(counts_.begin(), counts_.end());
    for (std::size_t& size : sizes) size = std::min(size, voters.size());
    SynthesisInput all = gather_votes(target, voters, 1, study_.aligned);
    all.more_contrasts.clear();  // The plain mean has no use for them.
    std::size_t row = 0;
    const auto take = [&](const SynthesisResult& result) {
      record(report_.cells[row++ * (1 + searches_.size()) + column],
             truth.score(target.whole(result.voxels, all.background), context_));
    };
    if (options.preset == Preset::kPaper) {
      return synthesize_by_count(all, sizes, take, options, context_);
    }
    // The default's weights hang on the best match of all, so no count can reuse another's.
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      take(synthesize(gather_votes(target, voters.first(sizes[i]), placement(counts_[i]).views(),
                                   study_.aligned),
                      options, context_));
    }
  }

  void record(StudyCell& cell, const Scores& scores) const {
    for (const auto& [name, value] : scores) {
      auto at = std::ranges::find(cell.scores, name, &StudyScore::name);
      if (at == cell.scores.end()) at = cell.scores.insert(at, {name});
      at->values.resize(report_.targets.size());
      at->values.back() = value;
    }
  }

  const AtlasStudy& study_;
  const Atlas& atlas_;
  const SynthesisOptions& options_;
  Context context_;
  std::vector<int> counts_;
  std::vector<Window> searches_;
  std::vector<std::string> fingerprints_;
  AtlasStudyReport report_;
};

void declare(OutputFiles& outputs, const std::filesystem::path& path, std::string_view extension) {
  if (path.empty()) return;
  std::string given = path.extension();
  for (char& letter : given) letter = std::tolower(static_cast<unsigned char>(letter));
  if (given != extension) {
    throw InputError(
        fmt::format("cannot write {}: its name must end in {}", path.string(), extension));
  }
  outputs.declare(path);
}

AtlasStudyReport evaluate(const AtlasStudy& study, SynthesisOptions options,
                          const Context& context) {
  const Stopwatch stopwatch;
  Atlas atlas(study.atlas, {study.from, study.to, options.kind}, study.aligned);
  options.search.reset();
  settle_options(options, atlas, study.aligned);
  if (atlas.contents().from.size() > 1) check_several_contrasts(options, context);
  OutputFiles outputs(study.force, atlas.inputs());
  declare(outputs, study.output, ".csv");
  declare(outputs, study.plot, ".svg");
  require_device(context.device);

  Study cells(study, atlas, options, context);
  atlas.keep_pairs(context);
  const std::size_t targets =
      study.targets ? std::min<std::size_t>(*study.targets, atlas.size()) : atlas.size();
  Progress progress(context, "leaving out subjects", targets);
  for (std::size_t i = 0; i < targets; ++i) {
    cells.leave_out(i * atlas.size() / targets);
    progress.advance();
  }
  AtlasStudyReport report = cells.finish();
  if (!study.output.empty()) write_text(outputs.stage(study.output), csv_table(report));
  if (!study.plot.empty()) write_text(outputs.stage(study.plot), svg_plot(report));
  outputs.commit();
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace
}  // namespace synthesis

AtlasStudyReport evaluate_atlas(const AtlasStudy& study, const SynthesisOptions& options,
                                const Context& context) {
  AtlasStudy checked = study;
  SynthesisOptions checked_options = options;
  validate(option_table(checked, checked_options));
  synthesis::check_options(options);
  AtlasStudyReport report;
  run_job(context, [&] { report = synthesis::evaluate(study, options, context); });
  return report;
}

}  // namespace smalti
