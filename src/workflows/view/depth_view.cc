// The routes of depth. The filter remembers earlier frames, so the frame that `smalti depth` writes
// takes a run from the first. A preview filters one frame alone, to answer at once.
#include <algorithm>
#include <climits>
#include <cmath>
#include <mutex>

#include "core/execution.h"
#include "core/statistics.h"
#include "smalti/error.h"
#include "workflows/depth/samples.h"
#include "workflows/view/command_line.h"
#include "workflows/view/depth_cursor.h"
#include "workflows/view/packet.h"
#include "workflows/view/views.h"

namespace smalti::view {
namespace {

using namespace filter_files;

void add(Packet& packet, const std::string& name, const Samples& samples) {
  std::visit([&](const auto& image) { packet.add(name, image.view()); }, samples);
}

/// Nearly all readings lie in it.
std::array<float, 2> usual_range(const Samples& depth, bool sensor) {
  std::vector<float> values;
  std::visit([&](const auto& all) { values.assign(all.samples().begin(), all.samples().end()); },
             depth);
  std::erase_if(values, [&](float v) { return !std::isfinite(v) || (sensor && v <= 0); });
  if (values.empty()) return {0, 1};
  const float low = quantile(values, 0.01);
  const float high = quantile(values, 0.99);
  return {low, low < high ? high : low + std::max(1.0F, std::abs(low))};
}

/// Null unless `depth` has the truth's size.
Json scores_of(const Samples& depth, const Samples& truth, int bits, const Context& context) {
  Image<float> values;
  Image<float> true_values;
  to_floats(depth, values);
  to_floats(truth, true_values);
  if (values.width() != true_values.width() || values.height() != true_values.height()) return {};
  const DepthScores scores = score_depth({values, true_values, bits}, {}, context);
  return {{"psnr", or_null(scores.psnr)},
          {"mae", or_null(scores.mae)},
          {"bad_percent", scores.bad_percent}};
}

/// A cursor, and the filter's result where it stands.
struct Run {
  std::mutex mutex;
  std::unique_ptr<DepthCursor> cursor;
  std::vector<std::string> arguments;
  std::unique_ptr<DepthFilter> filter;
  Samples result;
  DepthSummary summary;
  double seconds = 0;

  void filter_frame() {
    cursor->load();
    const Stopwatch watch;
    summary = cursor->filter(*filter, result);
    seconds = watch.seconds();
  }
};

class DepthRoutes {
 public:
  DepthRoutes(const ViewFiles& files, const Context& context)
      : files_(files.depth), truth_(files.truth), context_{.threads = context.threads} {
    files_.input = files.path;
    preview(0, {}, context);
    const DepthCursor& first = *preview_.cursor;
    warnings_ = first.warnings();
    if (first.truth() != nullptr) {
      require_same_size(truth_, shape_of(*first.truth()), "the result", shape_of(preview_.result));
    }
    const FrameSource::Kind kind = first.source().kind();
    const bool floats = shape_of(first.depth()).type == SampleType::kFloat;
    output_ = kind == FrameSource::Kind::kVideo   ? "filtered.mkv"
              : kind == FrameSource::Kind::kStill ? "filtered"
                                                  : "filtered_%04d";
    if (kind != FrameSource::Kind::kVideo) output_ += floats ? ".tif" : ".png";
  }

  const std::vector<std::string>& warnings() const { return warnings_; }

  Reply info(const Request& /*request*/) const {
    DepthOptions defaults;
    return Packet({{"kind", "depth"},
                   {"title", short_name(files_.input)},
                   {"notices", warnings_},
                   {"options", describe(smalti::option_table(defaults))}})
        .reply();
  }

  Reply length(const Request& request) const {
    return Packet({{"frames", open()->count(request.context)}}).reply();
  }

  Reply frame(const Request& request) {
    DepthOptions options;
    const std::vector<std::string> arguments = request.apply(smalti::option_table(options));
    const int index = request.integer("frame", 0, INT_MAX);
    const bool alone = index == 0 || request.parameters.contains("preview");
    Run& run = alone ? preview_ : exact_;
    const std::lock_guard lock(run.mutex);
    try {
      alone ? preview(index, options, request.context)
            : run_to(index, options, arguments, request.context);
    } catch (const Cancelled&) {
      throw;  // It stopped between frames, and can go on from there.
    } catch (...) {
      run.cursor.reset();
      throw;
    }

    const DepthCursor& at = *run.cursor;
    const bool sensor = options.bits.value_or(at.bits()) == 0;
    Packet packet({{"frame", index},
                   {"exact", !alone || index == 0},
                   {"sensor", sensor},
                   {"range", usual_range(at.depth(), sensor)},
                   {"qp", or_null(run.summary.qp)},
                   {"noise", or_null(run.summary.noise)},
                   {"invalid", run.summary.invalid},
                   {"seconds", run.seconds},
                   {"command", command(arguments)}});
    packet.add("guide", at.guide());
    add(packet, "before", at.depth());
    add(packet, "after", run.result);
    if (const Samples* truth = at.truth()) {
      add(packet, "truth", *truth);
      const int bits = options.bits.value_or(at.truth_bits());
      try {
        packet["scores"] = {{"before", scores_of(at.depth(), *truth, bits, request.context)},
                            {"after", scores_of(run.result, *truth, bits, request.context)}};
      } catch (const InputError& error) {
        packet["score_failure"] = error.what();
      }
    }
    return packet.reply();
  }

 private:
  std::unique_ptr<DepthCursor> open() const {
    return std::make_unique<DepthCursor>(files_, truth_, context_.threads);
  }

  void preview(int index, const DepthOptions& options, const Context& context) {
    preview_.filter = std::make_unique<DepthFilter>(options, context_);
    if (!preview_.cursor || preview_.cursor->index() > index) preview_.cursor = open();
    while (preview_.cursor->index() < index) {
      throw_if_cancelled(context);
      preview_.cursor->advance();
    }
    preview_.filter_frame();
  }

  void run_to(int index, const DepthOptions& options, const std::vector<std::string>& arguments,
              const Context& context) {
    if (!exact_.cursor || exact_.cursor->index() > index || exact_.arguments != arguments) {
      exact_.filter = std::make_unique<DepthFilter>(options, context_);
      exact_.cursor = open();
      exact_.arguments = arguments;
    }
    while (exact_.cursor->index() < index) {
      throw_if_cancelled(context);
      exact_.cursor->advance();
      exact_.filter_frame();
    }
  }

  std::string command(const std::vector<std::string>& arguments) const {
    CommandLine line = CommandLine("smalti depth").input(files_.input);
    DepthFiles files = files_;
    if (!files.guide.empty()) files.guide = std::filesystem::absolute(files.guide);
    for (const Option& option : depth_input_options(files)) {
      if (!option.get().empty()) line.words({"--" + option.name, option.get()});
    }
    return line.words(arguments).words({"-o", output_}).text();
  }

  DepthFiles files_;
  std::string truth_;
  Context context_;  // It is never cancelled, which would leave a filter half way through a frame.
  std::string output_;
  std::vector<std::string> warnings_;
  Run preview_;
  Run exact_;
};

}  // namespace

View view_depth(const ViewFiles& files, const Context& context) {
  const auto state = std::make_shared<DepthRoutes>(files, context);
  return {{{"info", route(state, &DepthRoutes::info)},
           {"length", route(state, &DepthRoutes::length)},
           {"frame", route(state, &DepthRoutes::frame)}},
          state->warnings()};
}

}  // namespace smalti::view
