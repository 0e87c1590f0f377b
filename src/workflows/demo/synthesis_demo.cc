#include "workflows/demo/synthesis_demo.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "io/output_file.h"
#include "io/photo/panel_sheet.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/phantom/phantom.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

constexpr int kSubjects = 6;
constexpr int kWidth = 144;
constexpr int kHeight = 128;
constexpr double kSpacing = 1.6;

/// A slice through the volume with `normal` held at `position`; anterior or superior is up.
std::vector<std::uint8_t> panel(const Volume& volume, int normal, int position, float black,
                                float white) {
  const Extent& size = volume.grid.size;
  const int across = normal == 0 ? 1 : 0;
  const int up = normal == 2 ? 1 : 2;
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(kWidth) * kWidth);
  for (int v = 0; v < size[up]; ++v) {
    for (int u = 0; u < size[across]; ++u) {
      Extent p{position, position, position};
      p[across] = u;
      p[up] = v;
      const float grey =
          std::clamp((volume(p[0], p[1], p[2]) - black) / (white - black), 0.0F, 1.0F);
      const int row = (kWidth + size[up]) / 2 - 1 - v;
      pixels[row * kWidth + u] = static_cast<std::uint8_t>(std::lround(255 * grey));
    }
  }
  return pixels;
}

PanelSheet side_by_side(const Phantom& head, const Volume& result) {
  Volume error = result;
  for (std::size_t i = 0; i < error.voxels.size(); ++i) {
    error.voxels[i] = std::abs(error.voxels[i] - head.ct.voxels[i]);
  }
  PanelSheet sheet{
      kWidth, kWidth, 2, {"MR (generated)", "Synthetic CT", "True CT", "Error, 0 to 1000 HU"}, {}};
  for (const auto& [normal, position] : {std::pair{2, kHeight * 5 / 8}, {0, kWidth / 2 + 6}}) {
    sheet.panels.push_back(panel(head.mr, normal, position, 0, 1100));
    sheet.panels.push_back(panel(result, normal, position, -500, 1200));
    sheet.panels.push_back(panel(head.ct, normal, position, -500, 1200));
    sheet.panels.push_back(panel(error, normal, position, 0, 1000));
  }
  return sheet;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
}

SynthesisDemo run(const fs::path& folder, bool force, const Context& context) {
  // The target's folder is last, and lies beside the atlas.
  std::vector<fs::path> heads;
  for (int i = 1; i <= kSubjects; ++i) heads.push_back(folder / "atlas" / fmt::format("head{}", i));
  heads.push_back(folder / "target");
  SynthesisFiles files;
  files.target = heads.back() / "mr.nii.gz";
  files.atlas = folder / "atlas";
  files.output = folder / "synthetic_ct.nii.gz";
  files.force = force;
  SynthesisDemo demo;
  demo.picture = folder / "synthesis.png";

  OutputFiles scans(force, {});
  OutputFiles picture(force, {});
  for (const fs::path& head : heads) {
    make_folder(head);
    scans.declare(head / "mr.nii.gz");
    scans.declare(head / "ct.nii.gz");
  }
  picture.declare(demo.picture);

  const Grid grid = centred_grid({kWidth, kWidth, kHeight}, {kSpacing, kSpacing, kSpacing});
  Progress progress(context, "generating heads", heads.size());
  Phantom head;
  for (std::size_t i = 0; i < heads.size(); ++i) {
    head = make_phantom(i + 1, grid);
    write_volume(scans.stage(heads[i] / "mr.nii.gz"), head.mr, VoxelType::kInt16);
    write_volume(scans.stage(heads[i] / "ct.nii.gz"), head.ct, VoxelType::kInt16);
    progress.advance();
  }
  scans.commit();

  demo.report = synthesize_files(files, {}, context);
  const Volume result = read_volume(files.output);
  demo.scores = score_ct(result.view(), head.ct.view(), head.head.view(), context);
  write_panel_sheet(picture.stage(demo.picture), side_by_side(head, result));
  picture.commit();
  return demo;
}

}  // namespace

SynthesisDemo run_synthesis_demo(const fs::path& folder, bool force, const Context& context) {
  SynthesisDemo demo;
  run_job(context, [&] { demo = run(folder, force, context); });
  return demo;
}

}  // namespace smalti
