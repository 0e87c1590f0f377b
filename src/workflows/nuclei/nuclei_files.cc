#include "smalti/nuclei_files.h"

#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <utility>

#include "core/execution.h"
#include "core/option_types.h"
#include "methods/nuclei/competition.h"
#include "smalti/error.h"
#include "workflows/nuclei/job_key.h"
#include "workflows/nuclei/sample_lighting.h"
#include "workflows/nuclei/tile_search.h"
#include "workflows/nuclei/tile_store.h"
#include "workflows/nuclei_results/result_sink.h"

namespace smalti {
namespace nuclei {
namespace {

namespace fs = std::filesystem;

/// How far threads may run ahead of the competition, in tiles a thread.
constexpr std::size_t kTilesAhead = 16;

PixelSize pixel_size_of(const slide::Slide& slide, std::optional<double> given) {
  if (given) return {*given};
  const auto ask = [&](std::string_view cause) {
    return InputError(fmt::format(
        "{} {}; give the micrometres a pixel with --mpp (about 0.25 for a 40x scan, 0.5 for 20x)",
        slide.path.string(), cause));
  };
  if (!slide.pixel_size) throw ask("does not say how large its pixels are");
  const auto [x, y] = *slide.pixel_size;
  const auto plausible = [](double side) { return side >= kFinestPixel && side <= kCoarsestPixel; };
  if (!plausible(x) || !plausible(y) || x > 2 * y || y > 2 * x) {
    throw ask(
        fmt::format("says that its pixels are {:.4g} x {:.4g} um ({:.0f} dpi), which is not "
                    "plausible for a slide in which nuclei show",
                    x, y, 25400 / x));
  }
  return *slide.pixel_size;
}

NucleiSource source_of(const slide::Slide& slide, const Detector& detector) {
  NucleiSource source{.slide = fs::absolute(slide.path).lexically_normal(),
                      .width = slide.width(),
                      .height = slide.height(),
                      .pixel = detector.frame().full_pixel,
                      .bounds_x = slide.bounds_x,
                      .bounds_y = slide.bounds_y,
                      .plain_image = slide.plain};
  NucleiOptions options = detector.options();
  for (const Option& option : option_table(options)) {
    if (option.name != "tile-size") source.options.emplace_back(option.name, option.get());
  }
  return source;
}

std::vector<fs::path> outputs_of(const NucleiResultOptions& results) {
  std::vector<fs::path> outputs(results.outputs.begin(), results.outputs.end());
  for (const std::string& picture : {results.overlay, results.map}) {
    if (!picture.empty()) outputs.emplace_back(picture);
  }
  return outputs;
}

std::vector<std::byte> encode(const TileResult& result) {
  std::vector<std::byte> bytes = to_bytes(result.candidates);
  const auto area = std::as_bytes(std::span(&result.area, 1));
  bytes.insert(bytes.end(), area.begin(), area.end());
  return bytes;
}

TileResult decode(std::span<const std::byte> bytes) {
  TileResult result;
  auto candidates = bytes.size() < sizeof result.area
                        ? std::nullopt
                        : from_bytes(bytes.first(bytes.size() - sizeof result.area));
  if (!candidates) throw Error("a finished tile is not in this version's form");
  result.candidates = std::move(*candidates);
  std::memcpy(&result.area, bytes.last(sizeof result.area).data(), sizeof result.area);
  return result;
}

/// Calls make(tile) on any thread, and take(tile, result) for one tile after another.
void in_order(std::span<const std::size_t> tiles, int threads,
              const std::function<TileResult(std::size_t)>& make,
              const std::function<void(std::size_t, TileResult)>& take) {
  using Made = std::pair<std::size_t, TileResult>;
  auto next = tiles.begin();
  const auto first = [&](tbb::flow_control& flow) -> std::size_t {
    if (next != tiles.end()) return *next++;
    flow.stop();
    return 0;
  };
  // Its own group, so that a failure elsewhere cannot cut it short without a word.
  tbb::task_group_context group(tbb::task_group_context::isolated);
  tbb::parallel_pipeline(
      kTilesAhead * threads,
      tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, first) &
          tbb::make_filter<std::size_t, Made>(
              tbb::filter_mode::parallel,
              [&](std::size_t tile) { return Made(tile, make(tile)); }) &
          tbb::make_filter<Made, void>(
              tbb::filter_mode::serial_in_order,
              [&](Made made) { take(made.first, std::move(made.second)); }),
      group);
}

/// Takes each tile from the store, if there is one and it has it, or else from the slide.
void find_nuclei(const Detector& detector, TileSearch& search, TileStore* store, ResultSink& sink,
                 const Context& context, NucleiReport& report) {
  const auto is_kept = [&](std::size_t tile) { return store != nullptr && store->has(tile); };
  const std::vector<std::size_t> tiles = search.tiles();
  report.tiles = std::ssize(tiles);
  report.resumed_tiles = std::ranges::count_if(tiles, is_kept);
  for (const std::size_t tile : tiles) {
    if (!is_kept(tile)) search.expect(tile);
  }

  Competition competition(detector, [&](std::span<const Nucleus> nuclei) {
    throw_if_cancelled(context);
    sink.add(nuclei);
  });
  Progress progress(context, "nuclei", tiles.size());
  std::int64_t area = 0;
  in_order(
      tiles, thread_count(context),
      [&](std::size_t tile) {
        throw_if_cancelled(context);
        if (is_kept(tile)) return decode(store->load(tile));
        TileResult result = search.search(tile);
        if (store != nullptr) store->save(tile, encode(result));
        return result;
      },
      [&](std::size_t tile, TileResult result) {
        area += result.area;
        competition.add(tile, std::move(result.candidates));
        progress.advance();
      });
  report.summary = competition.finish();
  const Frame& frame = detector.frame();
  report.tissue_area =
      static_cast<double>(area) * frame.scale_x * frame.scale_y * report.mpp * report.mpp / 1e6;
}

NucleiReport run(const NucleiFiles& files, const NucleiOptions& options, const Context& context) {
  const Stopwatch stopwatch;
  const slide::Slide slide = slide::open_slide(files.slide);
  const std::string identity = slide_identity(slide);
  const Frame frame(slide.width(), slide.height(), pixel_size_of(slide, files.mpp));
  const Detector detector(frame, options, context);
  ResultSink sink(files.results, source_of(slide, detector), slide.files);
  NucleiReport report{.format = slide.format,
                      .width = slide.width(),
                      .height = slide.height(),
                      .mpp = std::sqrt(frame.full_pixel.x * frame.full_pixel.y),
                      .device = detector.device(),
                      .warnings = slide.warnings};

  const slide::Layer layer = detection_layer(slide, frame);
  const slide::Layer overview = overview_layer(slide, frame);
  const Lighting lighting = sample_lighting(overview);
  lighting.require_brightfield(slide.path.string(), report.mpp * overview.downsample());
  CellMask region = region_mask(frame, [&](const Rectangle& part) { return sink.wants(part); });
  // Without a level that is much smaller, an overview would mean decoding the slide twice.
  CellMask tissue = overview.level().downsample >= 3 * layer.level().downsample
                        ? find_tissue(frame, overview, region, context)
                        : CellMask();

  const std::vector<fs::path> outputs = outputs_of(files.results);
  std::optional<TileStore> store;
  if (!outputs.empty()) {
    store.emplace(store_path(outputs.front()), job_key(identity, detector, layer, region, tissue));
    if (store->found() == TileStore::Found::kAnotherJob) {
      report.warnings.emplace_back(
          "an unfinished run for this output had another slide or other options, so this one "
          "started afresh");
    }
  }

  TileSearch search(detector, layer, std::move(region), std::move(tissue));
  try {
    find_nuclei(detector, search, store ? &*store : nullptr, sink, context, report);
    if (slide_identity(slide) != identity) {
      throw InputError(slide.path.string() + " changed while it was being read");
    }
  } catch (const InputError&) {
    // The same job would fail again, and one on a mended slide is another job.
    if (store) store->discard();
    throw;
  }
  report.statistics = sink.finish();
  if (store) store->discard();
  if (report.tissue_area == 0) {
    report.warnings.emplace_back("no tissue was found");
  } else {
    std::ranges::move(lighting.warnings(report.summary.nuclei),
                      std::back_inserter(report.warnings));
  }
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace
}  // namespace nuclei

OptionTable option_table(NucleiFiles& files) {
  OptionTable table = option_table(files.results);
  table.push_back(number_option("mpp", "Micrometres a pixel, in place of what the file says",
                                files.mpp, kFinestPixel, kCoarsestPixel));
  return table;
}

NucleiReport nuclei_files(const NucleiFiles& files, const NucleiOptions& options,
                          const Context& context) {
  NucleiReport report;
  run_job(context, [&] { report = nuclei::run(files, options, context); });
  return report;
}

}  // namespace smalti
