#include "workflows/nuclei/slide_job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "core/execution.h"
#include "core/pipeline.h"
#include "methods/nuclei/competition.h"
#include "smalti/error.h"
#include "workflows/cluster/agreement.h"
#include "workflows/cluster/file_identity.h"
#include "workflows/nuclei/job_key.h"
#include "workflows/nuclei/report_fields.h"
#include "workflows/nuclei/sample_lighting.h"
#include "workflows/nuclei/shared_search.h"

namespace smalti::nuclei {
namespace {

namespace fs = std::filesystem;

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

/// Takes each tile from the store, if there is one and it has it, or else from the slide.
Found search_alone(const Search& search) {
  std::vector<std::size_t> fresh = search.tiles;
  std::erase_if(fresh, [&](std::size_t tile) { return search.is_kept(tile); });
  const std::unique_ptr<slide::WindowReader> reader = search.slide.reader_for(fresh);

  Competition competition(search.detector, [&](std::span<const Nucleus> nuclei) {
    throw_if_cancelled(search.context);
    search.sink.add(nuclei);
  });
  Progress progress(search.context, "nuclei", search.tiles.size());
  Found found;
  const int threads = thread_count(search.context);
  parallel_for_in_order(
      search.tiles.size(), kTilesAhead * threads,
      [&](std::size_t i) {
        const std::size_t tile = search.tiles[i];
        throw_if_cancelled(search.context);
        if (search.is_kept(tile)) return decode(search.store->load(tile));
        const Stopwatch stopwatch;
        TileResult result = search.slide.search(tile, *reader);
        if (search.store != nullptr && is_worth_keeping(result, stopwatch.seconds() / threads)) {
          search.store->save(tile, encode(result));
        }
        return result;
      },
      [&](std::size_t i, TileResult result) {
        found.area += result.area;
        competition.add(search.tiles[i], std::move(result.candidates));
        progress.advance();
      });
  found.summary = competition.finish();
  return found;
}

/// The job's finished tiles. They outlast a round that fails, so that any rank's error can decide
/// what becomes of them.
struct Kept {
  std::optional<TileStore> store;
  bool searching = false;
};

SlideReport run(cluster::Team& team, const NucleiFiles& files, const NucleiOptions& options,
                const Context& context, Kept& kept) {
  const Stopwatch stopwatch;
  const slide::Slide slide = slide::open_slide(files.slide);
  const std::string identity = cluster::identity_of(slide.files);
  std::vector<fs::path> inputs = regions_of(files.results);
  inputs.insert(inputs.end(), slide.files.begin(), slide.files.end());
  cluster::require_same_files(team, inputs, context);

  const Frame frame(slide.width(), slide.height(), pixel_size_of(slide, files.mpp));
  Detector detector(frame, options, context);
  ResultSink sink(files.results, source_of(slide, detector), slide.files,
                  team.leads() ? ResultSink::Task::kWrite : ResultSink::Task::kPack);
  SlideReport report{{.format = slide.format,
                      .width = slide.width(),
                      .height = slide.height(),
                      .mpp = std::sqrt(frame.full_pixel.x * frame.full_pixel.y),
                      .device = detector.device(),
                      .warnings = slide.warnings}};

  const slide::Layer layer = detection_layer(slide, frame);
  const slide::Layer overview = overview_layer(slide, frame);
  Lighting lighting;
  if (team.leads()) {
    lighting = sample_lighting(overview);
    lighting.require_brightfield(slide.path.string(), report.mpp * overview.downsample());
  }
  const auto gain = unpack<double>(team.broadcast(pack(team.leads() ? gain_of(slide) : 1.0)));
  detector.set_gain(gain);
  CellMask region = region_mask(frame, [&](const Rectangle& part) { return sink.wants(part); });
  // Without a level that is much smaller, an overview would mean decoding the slide twice.
  CellMask tissue = overview.level().downsample >= 3 * layer.level().downsample
                        ? find_tissue(frame, overview, region, team, context)
                        : CellMask();
  const std::string key = job_key(identity, detector, layer, region, tissue);
  const TileSearch tile_search(detector, layer, std::move(region), std::move(tissue));
  Search search{detector, tile_search, tile_search.tiles(), nullptr, sink, context};
  // Until every rank has come this far, one that fails must not cost the finished tiles.
  team.gather({});

  if (const auto outputs = paths_of(files.results); team.leads() && !outputs.empty()) {
    search.store = &kept.store.emplace(store_path(outputs.front()), key);
    if (search.store->found() == TileStore::Found::kAnotherJob) {
      report.warnings.emplace_back(
          "an unfinished run for this output had another slide or other options, so this one "
          "started afresh");
    }
  }
  report.tiles = std::ssize(search.tiles);
  report.resumed_tiles =
      std::ranges::count_if(search.tiles, [&](std::size_t tile) { return search.is_kept(tile); });
  report.prepare_seconds = stopwatch.seconds();

  kept.searching = true;
  const Found found = team.size() > 1 ? search_together(team, search) : search_alone(search);
  if (cluster::identity_of(slide.files) != identity) {
    throw InputError(slide.path.string() + " changed while it was being read");
  }
  if (team.size() > 1) {
    for (const Bytes& part : team.gather(pack(found.own_part))) {
      report.ranks.push_back(unpack<RankReport>(part));
    }
  }
  kept.searching = false;
  if (!team.leads()) return report;

  const Stopwatch finishing;
  report.statistics = sink.finish();
  if (kept.store) kept.store->discard();
  report.finish_seconds = finishing.seconds();
  report.summary = found.summary;
  report.tissue_area = static_cast<double>(found.area) * frame.scale_x * frame.scale_y *
                       report.mpp * report.mpp / 1e6;
  if (report.tissue_area == 0) {
    report.warnings.emplace_back("no tissue was found");
  } else {
    std::ranges::move(lighting.warnings(report.summary.nuclei, gain),
                      std::back_inserter(report.warnings));
  }
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace

SlideReport run_slide(cluster::Team& team, const NucleiFiles& files, const NucleiOptions& options,
                      const Context& context) {
  SlideReport report;
  Kept kept;
  try {
    team.together(context, [&](const Context& shared) {
      run_job(shared, [&] { report = run(team, files, options, shared, kept); });
    });
  } catch (const InputError&) {
    // The same job would fail again, and one on a mended slide is another job.
    if (kept.store && kept.searching) kept.store->discard();
    throw;
  }
  return report;
}

std::vector<std::string> facts_of(NucleiFiles files, NucleiOptions options) {
  std::vector<std::string> facts;
  for (const OptionTable& table : {option_table(files), option_table(options)}) {
    for (const Option& option : table) {
      const std::string value = option.name == "output"
                                    ? fmt::to_string(fmt::join(files.results.outputs, " "))
                                    : option.get();
      facts.push_back(value.empty() ? "no --" + option.name
                                    : fmt::format("--{} {}", option.name, value));
    }
  }
  facts.push_back(search_version());
  facts.push_back(Detector({1, 1, {kWorkingPixel}}, options).model().traits().name);
  return facts;
}

}  // namespace smalti::nuclei
