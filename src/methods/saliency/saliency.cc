// The steps from a picture to its map.
#include "smalti/saliency.h"

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "core/image_checks.h"
#include "core/memory.h"
#include "methods/saliency/back_end.h"
#include "methods/saliency/cues/backdrop.h"
#include "methods/saliency/cues/confidence.h"
#include "methods/saliency/cues/control.h"
#include "methods/saliency/history.h"
#include "methods/saliency/outputs/box.h"
#include "methods/saliency/pixels/edges.h"
#include "methods/saliency/pixels/frame.h"
#include "methods/saliency/pixels/shrink.h"
#include "methods/saliency/settings.h"

namespace smalti {
namespace salient {
namespace {

int rescale(int value, int from, int to) {
  return static_cast<int>((std::int64_t{value} * to + from / 2) / from);
}

Picture working_picture(const OpaquePicture& picture, int pixels) {
  const double scale = std::sqrt(pixels / static_cast<double>(picture.source().pixels()));
  const auto side = [&](int full) {
    return static_cast<int>(
        std::clamp(std::round(full * scale), 1.0, 1.0 * std::min(full, pixels)));
  };
  return shrink(picture, side(picture.width()), side(picture.height()));
}

/// Each superpixel's mean of a map that covers the same area, at any size.
Values mean_of_prior(ImageView<const std::uint8_t> prior, ImageView<const std::int32_t> labels,
                     const Values& area) {
  const auto centre = [](int i, int from, int to) {
    return static_cast<int>((2 * std::int64_t{i} + 1) * to / (2 * from));
  };
  std::vector<int> columns(labels.width);
  for (int x = 0; x < labels.width; ++x) columns[x] = centre(x, labels.width, prior.width);
  std::vector<int> sums(area.size());
  for (int y = 0; y < labels.height; ++y) {
    const std::uint8_t* row = prior.row(centre(y, labels.height, prior.height));
    for (int x = 0; x < labels.width; ++x) sums[labels(x, y)] += row[columns[x]];
  }
  Values means(area.size());
  for (std::size_t p = 0; p < sums.size(); ++p)
    means[p] = static_cast<float>(sums[p]) / (255 * area[p]);
  return clamped(means);
}

std::vector<std::uint8_t> to_levels(const Values& values) {
  std::vector<std::uint8_t> levels;
  levels.reserve(values.size());
  for (const float value : values)
    levels.push_back(static_cast<std::uint8_t>(std::lrint(255 * value)));
  return levels;
}

/// Nothing that is transparent is salient.
void fade_by_alpha(PictureView picture, ImageView<std::uint8_t> map) {
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      map(x, y) = std::min(map(x, y), picture(x, y, picture.channels - 1));
    }
  }
}

/// One picture, or one frame of a video.
class Job {
 public:
  Job(const SaliencyInput& input, const Settings& settings, const Context& context)
      : input_(input),
        settings_(settings),
        context_(context),
        picture_(input.picture),
        small_(working_picture(picture_, settings.working_pixels)),
        has_prior_(input.prior.data != nullptr),
        own_cues_(!settings.as_published && !has_prior_) {}

  SaliencyResult run(History* history) const {
    const bool cut =
        history != nullptr && history->begin_frame(small_, picture_.width(), picture_.height());
    const Rectangle whole{0, 0, small_.width(), small_.height()};
    const PictureView picture = input_.picture;
    const bool cut_out = has_alpha(picture) && picture(0, 0, picture.channels - 1) == 0;
    const Rectangle region = own_cues_ && !cut_out ? inside_frame(small_) : whole;
    SaliencyResult result = look_in(region, history);
    // What looked like a frame round nothing was the margin round a plain object.
    if (!result.box && region != whole) result = look_in(whole, nullptr);
    result.cut = cut;
    return result;
  }

 private:
  SaliencyResult look_in(const Rectangle& region, History* history) const {
    const PictureView small = small_.view().crop(region);
    const SeedGrid grid(region.width, region.height, settings_.superpixels);
    std::vector<Centre> centres = seed_centres(grid);
    if (history != nullptr) history->resume(region, centres);
    std::unique_ptr<BackEnd> back_end = open_back_end(context_);
    auto [lab, segmentation, regions] = back_end->survey(
        OpaquePicture(small), grid, settings_.clustering, centres,
        {.labels = has_prior_ || input_.want_details, .regions = true, .pixels = own_cues_});
    const Graph adjacent = adjacency(segmentation.connection);

    auto [graph, control] = published_terms(regions, settings_.neighbours, settings_.graph_scale,
                                            !has_prior_ && !own_cues_, *back_end);
    if (has_prior_) control = mean_of_prior(input_.prior, segmentation.labels, regions.area);
    if (own_cues_) control = default_control(lab, segmentation.runs, regions, adjacent);
    const Values start = history != nullptr ? history->inherit(regions, control) : control;
    Solution solution = back_end->solve(graph, control, start, model(), input_.want_details);
    if (history != nullptr)
      history->remember(region, std::move(centres), regions, control, solution.u);

    // A prior is taken at its word about how salient things are.
    Values values = has_prior_ && !settings_.as_published ? solution.u : unit_range(solution.u);
    SaliencyResult result{.confidence = confidence(regions, adjacent, values),
                          .superpixels = regions.count,
                          .iterations = solution.iterations};
    if (own_cues_ && result.confidence < kLeastConfidence) values = 0;
    Image<std::uint8_t> rough = back_end->paint(segmentation, to_levels(values));
    back_end.reset();  // Another job may now have the GPU.
    if (own_cues_) {
      result.confidence = std::max<double>(result.confidence, mark_off_backdrop(lab, rough.view()));
    }
    if (history != nullptr) history->steady(small, rough.view());
    result.map = full_map(std::move(rough), region);
    result.box = object_box(result.map);
    if (!result.box) result.confidence = 0;
    if (input_.want_details) {
      result.details = {enlarge(region),
                        std::move(segmentation.labels),
                        {},
                        {std::begin(control), std::end(control)},
                        {std::begin(values), std::end(values)},
                        std::move(solution.energy)};
      for (int p = 0; p < regions.count; ++p) {
        result.details->neighbours.emplace_back(graph.neighbours(p).begin(),
                                                graph.neighbours(p).end());
      }
    }
    return result;
  }

  Model model() const {
    Model model = settings_.model;
    if (has_prior_) model.lambda *= settings_.prior_lambda_factor;
    return model;
  }

  /// From the working picture's pixels to the picture's.
  Rectangle enlarge(const Rectangle& region) const {
    const int x = rescale(region.x, small_.width(), picture_.width());
    const int y = rescale(region.y, small_.height(), picture_.height());
    return {x, y, rescale(region.x + region.width, small_.width(), picture_.width()) - x,
            rescale(region.y + region.height, small_.height(), picture_.height()) - y};
  }

  Image<std::uint8_t> full_map(Image<std::uint8_t> rough, const Rectangle& region) const {
    Image<std::uint8_t> map;
    if (settings_.as_published && rough.view().pixels() == input_.picture.pixels()) {
      map = std::move(rough);
    } else {
      map = {picture_.width(), picture_.height()};
      const Rectangle part = enlarge(region);
      if (part.width < map.width() || part.height < map.height())
        std::ranges::fill(map.samples(), 0);
      follow_edges(small_.view().crop(region), rough, picture_.crop(part), map.view().crop(part));
    }
    if (has_alpha(input_.picture)) fade_by_alpha(input_.picture, map.view());
    return map;
  }

  const SaliencyInput& input_;
  const Settings& settings_;
  const Context& context_;
  OpaquePicture picture_;
  Picture small_;
  bool has_prior_;
  bool own_cues_;
};

/// Roughly, and with room for the caller's copies of the map.
std::size_t bytes_needed(std::size_t pixels, const Settings& settings) {
  return 48 * std::min<std::size_t>(pixels, settings.working_pixels) + 8 * pixels;
}

SaliencyResult find_object(const SaliencyInput& input, const Settings& settings, History* history,
                           const Context& context) {
  require_image(input.picture, 4, "the picture");
  if (input.prior.data != nullptr) require_image(input.prior, 1, "the prior");
  keep_freed_memory(bytes_needed(input.picture.pixels(), settings));
  SaliencyResult result;
  run_job(context, [&] { result = Job(input, settings, context).run(history); });
  return result;
}

}  // namespace
}  // namespace salient

SaliencyResult saliency(const SaliencyInput& input, const SaliencyOptions& options,
                        const Context& context) {
  return salient::find_object(input, salient::resolve(options), nullptr, context);
}

struct VideoSaliency::State {
  salient::Settings settings;
  salient::History history;
};

VideoSaliency::VideoSaliency(const SaliencyOptions& options)
    : state_(std::make_unique<State>(State{salient::resolve(options)})) {}

VideoSaliency::~VideoSaliency() = default;

SaliencyResult VideoSaliency::next(const SaliencyInput& frame, const Context& context) {
  return salient::find_object(frame, state_->settings, &state_->history, context);
}

}  // namespace smalti
