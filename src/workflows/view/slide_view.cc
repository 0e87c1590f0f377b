// The routes of a slide, and of the nuclei that were found in it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "core/option_range.h"
#include "io/nuclei/database_reader.h"
#include "io/nuclei/writer.h"
#include "methods/nuclei/scores/ellipse_pixels.h"
#include "smalti/error.h"
#include "workflows/nuclei_results/enlarged_map.h"
#include "workflows/nuclei_results/grader.h"
#include "workflows/view/command_line.h"
#include "workflows/view/nuclei_survey.h"
#include "workflows/view/packet.h"
#include "workflows/view/slide_tiles.h"
#include "workflows/view/views.h"

namespace smalti::view {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostInView = 200'000;
/// In micrometres: a scan at 1x. A picture of 1,000 dots an inch has 25.
constexpr double kCoarsestScale = 10;
constexpr int kMapSide = 1024;
/// The end of the density map's scale, in nuclei a square millimetre.
constexpr double kMostDensity = 12'000;

/// The numbers alone: a page must not name files.
OptionTable grade_numbers(GradeOptions& options) {
  OptionTable table = smalti::option_table(options);
  std::erase_if(table, [](const Option& option) { return !range_of(option); });
  return table;
}

MapColour density_colour(double part) {
  constexpr MapColour kSparse{175, 240, 215};
  constexpr MapColour kDense{0, 45, 95};
  MapColour colour;
  for (int c = 0; c < 3; ++c) colour[c] = std::lerp(kSparse[c], kDense[c], std::min(part, 1.0));
  return colour;
}

std::vector<MapColour> legend(MapColour (*colour_of)(double)) {
  std::vector<MapColour> colours;
  for (int step = 0; step <= 10; ++step) colours.push_back(colour_of(step / 10.0));
  return colours;
}

Packet slide_info(const fs::path& title, const NucleiSource& source, const slide::Slide* slide) {
  Packet info({{"kind", "slide"},
               {"title", short_name(title)},
               {"width", source.width},
               {"height", source.height},
               {"origin", {source.bounds_x, source.bounds_y}},
               {"tile_side", SlideTiles::kSide}});
  if (source.pixel.x > 0) info["mpp"] = {source.pixel.x, source.pixel.y};
  if (slide != nullptr)
    info["slide"] = {{"name", short_name(slide->path)}, {"format", slide->format}};
  return info;
}

class ResultRoutes {
 public:
  ResultRoutes(fs::path path, Context context)
      : path_(std::move(path)), context_(std::move(context)), reader_(path_) {}

  const NucleiSource& source() const { return reader_.source(); }

  /// Rows of x and y from the box's corner, the semi-axes, the angle and the area.
  Reply nuclei(const Request& request) {
    constexpr int kMost = 2 * slide::kMostSlideSide;
    const Rectangle box{request.integer("x", -kMost, kMost), request.integer("y", -kMost, kMost),
                        request.integer("width", 1, kMost), request.integer("height", 1, kMost)};
    const std::vector<Nucleus> found = survey().near(box, kMostInView + 1);
    if (found.size() > kMostInView) {
      throw InputError(fmt::format("over {} nuclei lie in that box: zoom in", kMostInView));
    }
    std::vector<float> rows;
    rows.reserve(6 * found.size());
    for (const Nucleus& n : found) {
      for (const double value :
           {n.x - box.x, n.y - box.y, n.semi_major, n.semi_minor, n.angle, n.area}) {
        rows.push_back(static_cast<float>(value));
      }
    }
    Packet packet({{"count", found.size()}});
    packet.add("ellipses", ImageView<float>{rows.data(), 6, static_cast<int>(found.size())});
    return packet.reply();
  }

  /// The one that a pixel lies deepest in, if it lies in or just beside any.
  Reply nucleus(const Request& request) {
    const int x = request.integer("x", 0, source().width - 1);
    const int y = request.integer("y", 0, source().height - 1);
    Json fields;
    double least = 1.5;
    const std::lock_guard lock(reader_mutex_);
    for (const Nucleus& n : reader_.read_near({x - 1, y - 1, 3, 3}, kMostInView)) {
      const double level = EllipsePixels(n).level(x, y);
      if (level >= least) continue;
      least = level;
      for (const NucleusField& field : kNucleusFields) {
        fields[std::string(field.name)] = n.*field.member;
      }
    }
    return Packet({{"nucleus", fields}}).reply();
  }

  Reply statistics(const Request& request) {
    CommandLine command = CommandLine("smalti nuclei").input(path_);
    Grader grader = grader_of(request, command);
    survey().for_each(request.context, [&](const Nucleus& nucleus) { grader.add(nucleus, true); });
    const NucleiStatistics found = grader.statistics();
    Packet packet({{"nuclei", found.nuclei},
                   {"counted", found.counted},
                   {"enlarged_above", or_null(found.enlarged_above)},
                   {"grade_failure", found.grade_failure},
                   {"warnings", found.warnings},
                   {"command", command.text()}});
    if (const auto& sizes = found.sizes) {
      packet["area"] = {{"mean", sizes->mean},
                        {"p25", sizes->p25},
                        {"median", sizes->median},
                        {"p75", sizes->p75},
                        {"bin_width", SizeDistribution::kBinArea},
                        {"histogram", sizes->histogram}};
    }
    if (const auto& grade = found.grade) {
      packet["grade"] = {{"grade", grade->grade},
                         {"enlarged", grade->enlarged},
                         {"share", grade->share},
                         {"normal_area", grade->normal_area},
                         {"normal_nuclei", grade->normal_nuclei}};
    }
    return packet.reply();
  }

  /// Of the nuclei that statistics() counts: their density or, with `above`, the share over it.
  Reply map(const Request& request) {
    CommandLine unused("");
    Grader grader = grader_of(request, unused);
    const bool shares = request.parameters.contains("above");
    const std::int64_t limit = shares ? parts_up_to(request.number("above", 0, 1e7)) : 0;
    NucleiGrid grid(source());
    survey().for_each(request.context, [&](const Nucleus& n) {
      if (grader.add(n, true)) grid.count(grid.cell_of(n), to_parts(n.area, kAreaScale) > limit);
    });
    return png_reply(grid.draw(kMapSide, 4, [&](const NucleiGrid::Place& at, std::uint8_t* pixel) {
      const MapColour colour =
          shares ? share_colour(at.share) : density_colour(at.density / kMostDensity);
      for (int c = 0; c < 3; ++c) pixel[c] = std::lround(colour[c]);
      pixel[3] = std::lround(255 * at.opacity);
    }));
  }

  /// The file that `smalti nuclei RESULT --region REGION -o nuclei.geojson` writes.
  Reply geojson(const Request& request) const {
    const auto stream = [this, region = region_of(request, "region", "the region"),
                         context = request.context](const TextSink& sink) {
      run_job(context, [&] { write_geojson(region, sink, context); });
    };
    return {.type = "application/geo+json", .file_name = "nuclei.geojson", .stream = stream};
  }

 private:
  void write_geojson(const std::optional<Region>& region, const TextSink& sink,
                     const Context& context) const {
    DatabaseReader reader(path_);
    const std::unique_ptr<NucleiWriter> writer = make_geojson_writer(sink, reader.source());
    for (auto batch = reader.read(); !batch.empty(); batch = reader.read()) {
      throw_if_cancelled(context);
      std::ranges::transform(batch, batch.begin(), rounded);
      std::erase_if(batch, [&](const Nucleus& n) { return region && !region->contains(n.x, n.y); });
      writer->write(batch);
    }
    writer->finish();
  }

  const NucleiSurvey& survey() {
    const std::lock_guard lock(survey_mutex_);
    if (!survey_) survey_.emplace(path_, context_);
    return *survey_;
  }

  std::optional<Region> region_of(const Request& request, const char* parameter,
                                  const char* name) const {
    const std::string text = request.text(parameter);
    return text.empty() ? std::nullopt : std::optional(parse_region(text, name, source()));
  }

  /// Its regions come as GeoJSON. Adds to `command` what makes it grade alike.
  Grader grader_of(const Request& request, CommandLine& command) const {
    constexpr const char* kNormal = "the normal region";
    GradeOptions options{.normal_region = kNormal};
    command.words(request.apply(grade_numbers(options)));
    for (const std::string name : {"grade-region", "normal-region"}) {
      if (!request.text(name).empty()) command.word("--" + name).inline_file(request.text(name));
    }
    return {options, source(), region_of(request, "grade-region", "the region"),
            region_of(request, "normal-region", kNormal)};
  }

  fs::path path_;
  /// The server's: a request that is given up must not undo the survey that the next one needs.
  Context context_;
  std::mutex reader_mutex_;
  DatabaseReader reader_;
  std::mutex survey_mutex_;
  std::optional<NucleiSurvey> survey_;
};

slide::Slide open_source(const fs::path& path, const NucleiSource& source) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) && !fs::is_directory(path, ignored)) {
    throw InputError(fmt::format("the slide is not at {}", path.string()));
  }
  slide::Slide slide = slide::open_slide(path);
  if (slide.width() != source.width || slide.height() != source.height) {
    throw InputError(fmt::format("{} has {} x {} pixels, but the nuclei were found in {} x {}",
                                 path.string(), slide.width(), slide.height(), source.width,
                                 source.height));
  }
  return slide;
}

}  // namespace

View view_slide(slide::Slide slide) {
  const auto tiles = std::make_shared<SlideTiles>(std::move(slide));
  const slide::Slide& opened = tiles->slide();
  // A picture's dots an inch, which mean nothing here, would give a wrong scale bar.
  PixelSize pixel = opened.pixel_size.value_or(PixelSize{});
  if (!(pixel.x >= kFinestPixel && pixel.x <= kCoarsestScale)) pixel = {};
  Packet info(slide_info(
      opened.path, {.width = opened.width(), .height = opened.height(), .pixel = pixel}, &opened));
  info["command"] =
      CommandLine("smalti nuclei").input(opened.path).output(opened.path, ".sqlite").text();
  info["notices"] = opened.warnings;
  return {{{"info", [reply = info.reply()](const Request&) { return reply; }},
           {"tile", route(tiles, &SlideTiles::tile)}},
          opened.warnings};
}

View view_result(const ViewFiles& files, const Context& context) {
  const auto result = std::make_shared<ResultRoutes>(files.path, context);
  const NucleiSource& source = result->source();
  View view{{{"nuclei", route(result, &ResultRoutes::nuclei)},
             {"nucleus", route(result, &ResultRoutes::nucleus)},
             {"statistics", route(result, &ResultRoutes::statistics)},
             {"map", route(result, &ResultRoutes::map)},
             {"geojson", route(result, &ResultRoutes::geojson)}}};
  std::shared_ptr<SlideTiles> tiles;
  try {
    tiles = std::make_shared<SlideTiles>(
        open_source(files.source.empty() ? source.slide : files.source, source));
    view.routes["tile"] = route(tiles, &SlideTiles::tile);
    view.warnings = tiles->slide().warnings;
  } catch (const InputError& error) {
    if (!files.source.empty()) throw;
    view.warnings.push_back(fmt::format(
        "only the nuclei are shown, because {}. If the slide has moved, point to it: {}",
        error.what(),
        CommandLine("smalti view").input(files.path).words({"--source", "SLIDE"}).text()));
  }
  for (const std::string& region : source.values_of("region")) {
    view.warnings.push_back(fmt::format("the result holds only the nuclei in {}", region));
  }

  Packet info(slide_info(files.path, source, tiles ? &tiles->slide() : nullptr));
  GradeOptions defaults;
  info["result"] = {{"options", describe(grade_numbers(defaults))},
                    {"share_colours", legend(share_colour)},
                    {"density_colours", legend(density_colour)},
                    {"most_density", kMostDensity}};
  info["notices"] = view.warnings;
  view.routes["info"] = [reply = info.reply()](const Request&) { return reply; };
  return view;
}

}  // namespace smalti::view
