#include "workflows/nuclei_results/result_sink.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <list>

#include "core/execution.h"
#include "io/nuclei/fields.h"
#include "io/nuclei/writer.h"
#include "io/output_file.h"
#include "io/photo/photo_folder.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"
#include "workflows/nuclei_results/enlarged_map.h"
#include "workflows/nuclei_results/grader.h"
#include "workflows/nuclei_results/label_file.h"
#include "workflows/nuclei_results/overlay.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

/// Enough for the writers to share among threads.
constexpr std::size_t kBatch = 8192;

enum class Format { kCsv, kGeojson, kGeojsonGz, kDatabase, kLabels, kOverlay, kMap };

[[noreturn]] void refuse(const fs::path& output, std::string_view cause) {
  throw InputError(fmt::format("cannot write {}: {}", output.string(), cause));
}

Format format_of(const fs::path& output) {
  const std::string name = folded_name(output.filename());
  if (name.ends_with(".csv")) return Format::kCsv;
  if (name.ends_with(".geojson")) return Format::kGeojson;
  if (name.ends_with(".geojson.gz")) return Format::kGeojsonGz;
  if (name.ends_with(".sqlite")) return Format::kDatabase;
  const std::optional<PhotoFormat> photo = photo_format_by_name(output);
  if (photo == PhotoFormat::kPng || photo == PhotoFormat::kTiff) return Format::kLabels;
  if (photo == PhotoFormat::kJpeg || photo == PhotoFormat::kWebp) return Format::kOverlay;
  refuse(output,
         "its extension must be .csv, .geojson, .geojson.gz or .sqlite, or for a plain image "
         ".png, .tif, .jpg or .webp");
}

struct Output {
  fs::path path;
  Format format;
  std::unique_ptr<NucleiWriter> writer;

  bool needs_image() const { return format == Format::kLabels || format == Format::kOverlay; }
};

void check(const Output& output, const NucleiSource& source) {
  if (output.format == Format::kMap && photo_format_by_name(output.path) != PhotoFormat::kPng) {
    refuse(output.path, "a map's extension must be .png");
  }
  if (!output.needs_image()) return;
  if (!source.plain_image || std::int64_t{source.width} * source.height > kMaxPixels) {
    refuse(output.path,
           "label images and overlays are for plain images; for a slide, write .geojson and open "
           "it in QuPath, or use --map");
  }
  if (output.format != Format::kOverlay) return;
  check_photo_output(output.path, {source.width, source.height, 3});
  const PhotoShape shape = read_photo_shape(source.slide);
  if (shape.width != source.width || shape.height != source.height) {
    refuse(output.path, fmt::format("{} is no longer the image of {} x {} pixels that the nuclei "
                                    "were found in",
                                    source.slide, source.width, source.height));
  }
}

std::vector<fs::path> with(std::vector<fs::path> paths, std::initializer_list<fs::path> more) {
  paths.insert(paths.end(), more);
  return paths;
}

/// One for each region that may reach past those that a result was limited to.
std::vector<std::string> region_warnings(const NucleiResultOptions& options,
                                         const std::vector<std::string>& earlier) {
  std::vector<std::string> warnings;
  for (const std::string& path :
       {options.region, options.grade.region, options.grade.normal_region}) {
    if (path.empty() || earlier.empty() || earlier == std::vector{fs::absolute(path).string()}) {
      continue;
    }
    warnings.push_back(
        fmt::format("the result holds only the nuclei in {}; any part of {} outside that is empty",
                    fmt::join(earlier, " and "), path));
  }
  return warnings;
}

}  // namespace

struct ResultSink::State {
  State(const NucleiResultOptions& options, NucleiSource from, const std::vector<fs::path>& inputs)
      : source(std::move(from)),
        region(read_optional_region(options.region, source)),
        grader(options.grade, source),
        files(options.force, with(inputs, {source.slide, options.region, options.grade.region,
                                           options.grade.normal_region})) {}

  void declare(const fs::path& path, Format format) {
    Output& output = outputs.emplace_back();
    output.path = path;
    output.format = format;
    check(output, source);
    files.declare(path);
    keeps_all = keeps_all || output.needs_image();
  }

  void open() {
    if (std::exchange(opened, true)) return;
    for (Output& output : outputs) {
      if (output.needs_image()) continue;
      const fs::path path = files.stage(output.path);
      if (output.format == Format::kMap) {
        map.emplace(source, path);
        continue;
      }
      output.writer = output.format == Format::kCsv ? make_csv_writer(path)
                      : output.format == Format::kDatabase
                          ? make_database_writer(path, source)
                          : make_geojson_writer(path, source, output.format == Format::kGeojsonGz);
      writers.push_back(output.writer.get());
    }
  }

  void flush() {
    parallel_for(writers.size(), [&](std::size_t i) { writers[i]->write(batch); });
    if (keeps_all) all.insert(all.end(), batch.begin(), batch.end());
    batch.clear();
  }

  void complete(Output& output, const NucleiStatistics& statistics) {
    if (output.writer) {
      output.writer->finish();
      output.writer.reset();
    } else if (output.format == Format::kLabels) {
      write_labels(files.stage(output.path), draw_labels(all, source.width, source.height));
    } else if (output.format == Format::kOverlay) {
      const auto limit = statistics.grade ? statistics.enlarged_above : std::nullopt;
      write_photo(files.stage(output.path), draw_overlay(read_picture(source.slide), all, limit));
    } else if (map) {
      map->write(files.stage(output.path), statistics.enlarged_above);
    }
  }

  NucleiSource source;
  std::optional<Region> region;
  Grader grader;
  OutputFiles files;
  std::list<Output> outputs;
  std::vector<NucleiWriter*> writers;
  std::optional<EnlargedMap> map;
  bool opened = false;
  std::vector<Nucleus> batch;
  /// For a plain image's pictures, beside whose pixels they are small.
  bool keeps_all = false;
  std::vector<Nucleus> all;
  std::vector<std::string> earlier_regions;
  std::vector<std::string> warnings;
};

ResultSink::ResultSink(const NucleiResultOptions& options, NucleiSource source,
                       const std::vector<fs::path>& other_inputs) {
  const std::vector<std::string> earlier = source.values_of("region");
  if (!options.region.empty()) {
    const std::pair<std::string, std::string> entry("region", fs::absolute(options.region));
    if (std::ranges::count(source.options, entry) == 0) source.options.push_back(entry);
  }
  state_ = std::make_unique<State>(options, std::move(source), other_inputs);
  state_->earlier_regions = earlier;
  state_->warnings = region_warnings(options, earlier);
  for (const std::string& output : options.outputs) state_->declare(output, format_of(output));
  if (!options.overlay.empty()) state_->declare(options.overlay, Format::kOverlay);
  if (!options.map.empty()) state_->declare(options.map, Format::kMap);
}

ResultSink::~ResultSink() = default;

bool ResultSink::wants(const Rectangle& pixels) const {
  const std::optional<Region>& region = state_->region;
  return !region || region->may_touch(pixels) || state_->grader.needs(pixels);
}

void ResultSink::add(std::span<const Nucleus> nuclei) {
  State& state = *state_;
  state.open();
  for (const Nucleus& exact : nuclei) {
    if (!is_valid(exact)) {
      throw Error(
          fmt::format("the nucleus at ({}, {}) has a value that no nucleus has", exact.x, exact.y));
    }
    const Nucleus nucleus = rounded(exact);
    const bool kept = !state.region || state.region->contains(nucleus.x, nucleus.y);
    if (state.grader.add(nucleus, kept) && state.map) state.map->add(nucleus);
    if (kept) state.batch.push_back(nucleus);
    if (state.batch.size() == kBatch) state.flush();
  }
}

NucleiStatistics ResultSink::finish() {
  State& state = *state_;
  state.open();
  state.flush();
  NucleiStatistics statistics = state.grader.statistics();
  statistics.earlier_regions = state.earlier_regions;
  statistics.warnings.insert(statistics.warnings.begin(), state.warnings.begin(),
                             state.warnings.end());
  for (Output& output : state.outputs) state.complete(output, statistics);
  state.files.commit();
  return statistics;
}

}  // namespace smalti
