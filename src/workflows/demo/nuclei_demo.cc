#include "workflows/demo/nuclei_demo.h"

#include <fmt/format.h>

#include "core/execution.h"
#include "io/file_writer.h"
#include "io/nuclei/database_reader.h"
#include "io/output_file.h"
#include "io/photo/panel_sheet.h"
#include "smalti/photo_file.h"
#include "workflows/demo/tissue_scene.h"
#include "workflows/nuclei_results/enlarged_map.h"
#include "workflows/nuclei_results/label_file.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

constexpr int kPanelSide = TissueScene::kSide / 2;

void write_region(const fs::path& path, const Rectangle& part) {
  const std::string text = fmt::format(
      R"({{"type":"Polygon","coordinates":[[[{0},{1}],[{2},{1}],[{2},{3}],[{0},{3}],[{0},{1}]]]}})"
      "\n",
      part.x, part.y, part.x + part.width, part.y + part.height);
  FileWriter file(path);
  file.write(text.data(), text.size());
  file.close();
}

std::vector<std::uint8_t> halved(const Picture& picture) {
  std::vector<std::uint8_t> samples;
  for (int y = 0; y < picture.height(); y += 2) {
    for (int x = 0; x < picture.width(); x += 2) {
      for (int c = 0; c < 3; ++c) {
        const auto pair = [&](int row) { return picture(x, row, c) + picture(x + 1, row, c); };
        samples.push_back((pair(y) + pair(y + 1) + 2) / 4);
      }
    }
  }
  return samples;
}

/// Of all nuclei, where the grade counts only the tumour's.
std::vector<std::uint8_t> map_panel(const fs::path& result, double area) {
  DatabaseReader reader(result);
  const StagingFolder scratch(result);
  EnlargedMap map(reader.source(), scratch.path() / "map");
  for (auto nuclei = reader.read(); !nuclei.empty(); nuclei = reader.read()) {
    for (const Nucleus& nucleus : nuclei) map.add(nucleus);
  }
  const Picture picture = map.draw(area, kPanelSide);
  return {picture.samples().begin(), picture.samples().end()};
}

NucleiDemo run(const fs::path& folder, bool force, const Context& context) {
  const fs::path own = folder / "nuclei";
  const fs::path truth = own / "true_labels.png";
  const fs::path result = own / "nuclei.sqlite";
  const NucleiFiles files{
      .slide = own / "section.png",
      .mpp = TissueScene::kMpp,
      .results = {.outputs = {result, own / "nuclei.csv", own / "nuclei.geojson"},
                  .overlay = own / "overlay.png",
                  .map = own / "map.png",
                  .grade = {.normal_region = own / "normal.geojson",
                            .region = own / "tumour.geojson",
                            .min_area = 25,
                            .max_elongation = 2},
                  .force = force}};
  const GradeOptions& grade = files.results.grade;
  NucleiDemo demo{.picture = folder / "nuclei.png"};
  OutputFiles outputs(force, {});
  outputs.make_folder(own);
  for (const fs::path& path : std::initializer_list<fs::path>{
           files.slide, truth, grade.normal_region, grade.region, demo.picture}) {
    outputs.declare(path);
  }

  const TissueScene scene = make_tissue_scene();
  write_photo(outputs.stage(files.slide), scene.picture);
  write_labels(outputs.stage(truth),
               draw_labels(scene.nuclei, TissueScene::kSide, TissueScene::kSide));
  write_region(outputs.stage(grade.normal_region), TissueScene::kNormal);
  write_region(outputs.stage(grade.region), TissueScene::kTumour);
  outputs.commit();
  demo.report = nuclei_files(files, {}, context);
  demo.scores = score_nuclei_files(result, truth, {TissueScene::kMpp}, context).scores;

  const double area = demo.report.statistics.enlarged_above.value_or(0);
  write_panel_sheet(outputs.stage(demo.picture),
                    {kPanelSide,
                     kPanelSide,
                     1,
                     {"H&E section (generated), 256 µm wide", "Nuclei; enlarged ones in yellow",
                      "Share enlarged: blue 0%, yellow 30%, red 60%"},
                     {halved(scene.picture), halved(read_picture(files.results.overlay)),
                      map_panel(result, area)}});
  outputs.commit();
  return demo;
}

}  // namespace

NucleiDemo run_nuclei_demo(const fs::path& folder, bool force, const Context& context) {
  Context on_processor = context;
  on_processor.device = "cpu";
  NucleiDemo demo;
  run_job(on_processor, [&] { demo = run(folder, force, on_processor); });
  return demo;
}

}  // namespace smalti
