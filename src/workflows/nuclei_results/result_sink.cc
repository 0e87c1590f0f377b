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

std::optional<Format> format_by_name(const fs::path& output) {
  const std::string name = folded_name(output.filename());
  if (name.ends_with(".csv")) return Format::kCsv;
  if (name.ends_with(".geojson")) return Format::kGeojson;
  if (name.ends_with(".geojson.gz")) return Format::kGeojsonGz;
  if (name.ends_with(".sqlite")) return Format::kDatabase;
  const std::optional<PhotoFormat> photo = photo_format_by_name(output);
  if (photo == PhotoFormat::kPng || photo == PhotoFormat::kTiff) return Format::kLabels;
  if (photo == PhotoFormat::kJpeg || photo == PhotoFormat::kWebp) return Format::kOverlay;
  return std::nullopt;
}

Format format_of(const fs::path& output) {
  if (const std::optional<Format> format = format_by_name(output)) return *format;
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

/// What the statistics and the map need of some nuclei.
struct Measures {
  std::int64_t kept = 0;
  std::vector<double> counted;  // Areas, as is `normal`.
  std::vector<double> normal;
  /// Of the counted, if there is a map.
  std::vector<Region::Point> centres;
};

auto fields(Measures& m) { return std::tie(m.kept, m.counted, m.normal, m.centres); }

std::vector<fs::path> with(std::vector<fs::path> paths, std::initializer_list<fs::path> more) {
  paths.insert(paths.end(), more);
  return paths;
}

/// One for each region that may reach past those that a result was limited to.
std::vector<std::string> region_warnings(const NucleiResultOptions& options,
                                         const std::vector<std::string>& earlier) {
  std::vector<std::string> warnings;
  for (const std::string path : regions_of(options)) {
    if (earlier.empty() || earlier == std::vector{fs::absolute(path).string()}) {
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

  void declare(const fs::path& path, Format format, Task task) {
    Output& output = outputs.emplace_back();
    output.path = path;
    output.format = format;
    keeps_all = keeps_all || output.needs_image();
    has_map = has_map || format == Format::kMap;
    if (task == Task::kPack) return;
    check(output, source);
    files.declare(path);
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

  /// Adds the nuclei that the outputs get to `kept`, rounded.
  Measures sort_out(std::span<const Nucleus> nuclei, std::vector<Nucleus>& kept) const {
    Measures measures;
    measures.counted.reserve(nuclei.size());
    for (const Nucleus& exact : nuclei) {
      if (!is_valid(exact)) {
        throw Error(fmt::format("the nucleus at ({}, {}) has a value that no nucleus has", exact.x,
                                exact.y));
      }
      const Nucleus nucleus = rounded(exact);
      const bool inside = !region || region->contains(nucleus.x, nucleus.y);
      if (inside) {
        kept.push_back(nucleus);
        ++measures.kept;
      }
      const Grader::Role role = grader.role_of(nucleus, inside);
      if (role == Grader::Role::kNormal) measures.normal.push_back(nucleus.area);
      if (role != Grader::Role::kCounted) continue;
      measures.counted.push_back(nucleus.area);
      if (has_map) measures.centres.push_back({nucleus.x, nucleus.y});
    }
    return measures;
  }

  void count(const Measures& measures) {
    grader.add(measures.kept, measures.counted, measures.normal);
    for (std::size_t i = 0; map && i < measures.centres.size(); ++i) {
      map->add(
          {.x = measures.centres[i].x, .y = measures.centres[i].y, .area = measures.counted[i]});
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
  bool has_map = false;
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
                       const std::vector<fs::path>& other_inputs, Task task) {
  const std::vector<std::string> earlier = source.values_of("region");
  if (!options.region.empty()) {
    const std::pair<std::string, std::string> entry("region", fs::absolute(options.region));
    if (std::ranges::count(source.options, entry) == 0) source.options.push_back(entry);
  }
  state_ = std::make_unique<State>(options, std::move(source), other_inputs);
  state_->earlier_regions = earlier;
  state_->warnings = region_warnings(options, earlier);
  for (const std::string& output : options.outputs)
    state_->declare(output, format_of(output), task);
  if (!options.overlay.empty()) state_->declare(options.overlay, Format::kOverlay, task);
  if (!options.map.empty()) state_->declare(options.map, Format::kMap, task);
}

ResultSink::~ResultSink() = default;

bool ResultSink::wants(const Rectangle& pixels) const {
  const std::optional<Region>& region = state_->region;
  return !region || region->may_touch(pixels) || state_->grader.needs(pixels);
}

void ResultSink::add(std::span<const Nucleus> nuclei) {
  State& state = *state_;
  state.open();
  while (!nuclei.empty()) {
    const auto some = nuclei.first(std::min(nuclei.size(), kBatch));
    nuclei = nuclei.subspan(some.size());
    state.count(state.sort_out(some, state.batch));
    if (state.batch.size() >= kBatch) state.flush();
  }
}

Bytes ResultSink::pack(std::span<const Nucleus> nuclei) const {
  const State& state = *state_;
  std::vector<Nucleus> kept;
  kept.reserve(nuclei.size());
  Bytes parcel = smalti::pack(state.sort_out(nuclei, kept));
  if (kept.empty()) return parcel;
  if (state.keeps_all) pack_into(parcel, kept);
  for (const Output& output : state.outputs) {
    const Format format = output.format;
    if (output.needs_image() || format == Format::kMap) continue;
    pack_into(parcel, format == Format::kCsv ? pack_csv(kept)
                      : format == Format::kDatabase
                          ? pack_database(kept)
                          : pack_geojson(kept, state.source, format == Format::kGeojsonGz));
  }
  return parcel;
}

void ResultSink::append(std::span<const std::byte> parcel) {
  State& state = *state_;
  state.open();
  state.flush();
  Unpacker parts(parcel);
  const auto measures = parts.take<Measures>();
  state.count(measures);
  if (measures.kept == 0) return;
  if (state.keeps_all) {
    std::ranges::copy(parts.take<std::vector<Nucleus>>(), std::back_inserter(state.all));
  }
  for (NucleiWriter* writer : state.writers) writer->append(parts.view());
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

std::vector<std::string> paths_of(const NucleiResultOptions& options) {
  std::vector<std::string> paths = options.outputs;
  for (const std::string& picture : {options.overlay, options.map}) {
    if (!picture.empty()) paths.push_back(picture);
  }
  return paths;
}

std::vector<fs::path> regions_of(const NucleiResultOptions& options) {
  std::vector<fs::path> paths{options.region, options.grade.region, options.grade.normal_region};
  std::erase(paths, fs::path());
  return paths;
}

bool is_result_name(const fs::path& path) { return format_by_name(path).has_value(); }

}  // namespace smalti
