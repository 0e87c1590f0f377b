// The routes of volumes. Planes are cut along the patient's axes, not the file's.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/statistics.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/resample.h"
#include "workflows/view/command_line.h"
#include "workflows/view/packet.h"
#include "workflows/view/views.h"

namespace smalti::view {
namespace {

constexpr int kMostSide = 2048;

/// Runs towards the left, the back and the feet, which is across and down a radiologist's screen.
/// It holds all of `grid` and, unless that is oblique, has the same voxel centres.
Grid upright(const Grid& grid) {
  const Grid nearest = canonical(grid);
  const Point spacing = nearest.spacing();
  Grid result;
  for (int axis = 0; axis < 3; ++axis) {
    const std::array<double, 4>& row = grid.to_world.rows[axis];
    double high = row[3];
    double length = 0;
    for (int i = 0; i < 3; ++i) {
      high += std::max(0.0, row[i]) * (grid.size[i] - 1);
      length += std::abs(row[i]) * (grid.size[i] - 1);
    }
    // Thick slices that are tilted would look like stairs at their own spacing.
    const bool tilted = length > spacing[axis] * (nearest.size[axis] - 0.5);
    const double step =
        std::max(tilted ? std::ranges::min(spacing) : spacing[axis], length / (kMostSide - 1));
    result.size[axis] = static_cast<int>(std::lround(length / step)) + 1;
    result.to_world.rows[axis][axis] = -step;
    result.to_world.rows[axis][3] = high;
  }
  return result;
}

/// NaN beyond the volume.
Volume cut(const Volume& volume, const Grid& plane) {
  Volume values = resample(volume, plane, {}, Interpolation::kLinear);
  const Affine to_voxel = volume.grid.to_world.inverse() * plane.to_world;
  for (int z = 0; z < plane.size[2]; ++z) {
    for (int y = 0; y < plane.size[1]; ++y) {
      for (int x = 0; x < plane.size[0]; ++x) {
        const Point at = to_voxel({1.0 * x, 1.0 * y, 1.0 * z});
        for (int i = 0; i < 3; ++i) {
          if (at[i] >= -0.5 && at[i] <= volume.grid.size[i] - 0.5) continue;
          values(x, y, z) = std::numeric_limits<float>::quiet_NaN();
        }
      }
    }
  }
  return values;
}

/// Nearly all of the values lie in it.
std::array<float, 2> usual_range(const Volume& volume) {
  std::vector<float> sample;
  // A prime number of voxels apart, so as not to keep to a few columns.
  const std::size_t step = volume.voxels.size() > 1'000'000 ? 37 : 1;
  for (std::size_t i = 0; i < volume.voxels.size(); i += step) sample.push_back(volume.voxels[i]);
  const std::array range{quantile(sample, 0.001), quantile(sample, 0.999)};
  if (range[0] < range[1]) return range;
  const auto [low, high] = std::ranges::minmax(volume.voxels);
  return {low, low < high ? high : low + std::max(1.0F, std::abs(low))};
}

/// Such is the grid of a file that gives its voxels' size and no more.
bool lacks_orientation(const Grid& grid) {
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 4; ++j) {
      const double value = grid.to_world.rows[i][j];
      if (i != j && value != 0) return false;
    }
  }
  return true;
}

class VolumeRoutes {
 public:
  explicit VolumeRoutes(const ViewFiles& files) : files_{files.path, files.truth} {
    for (const auto& [role, path] :
         {std::pair{"source", files.source}, {"result", files.path}, {"truth", files.truth}}) {
      if (path.empty()) continue;
      const Volume& volume = volumes_[role] = read_volume(path);
      described_.push_back({{"role", role},
                            {"name", short_name(path)},
                            {"hounsfield", in_hounsfield_units(volume)},
                            {"range", usual_range(volume)}});
      if (!lacks_orientation(volume.grid)) continue;
      warnings_.push_back(fmt::format(
          "{} seems to record no position or orientation, so left and right may be swapped", path));
    }
    grid_ = upright(volumes_["result"].grid);
  }

  const std::vector<std::string>& warnings() const { return warnings_; }

  Reply info(const Request& /*request*/) const {
    const Grid& stored = volumes_.at("result").grid;
    return Packet({{"kind", "volume"},
                   {"title", short_name(files_.result)},
                   {"volumes", described_},
                   {"stored_size", stored.size},
                   {"stored_spacing", stored.spacing()},
                   {"size", grid_.size},
                   {"spacing", grid_.spacing()},
                   {"origin", grid_.to_world({0, 0, 0})},
                   {"notices", warnings_}})
        .reply();
  }

  /// Every volume's slice `index` across `axis`. The lower of the other two axes runs along rows.
  Reply plane(const Request& request) const {
    const int axis = request.integer("axis", 0, 2);
    Grid plane = grid_;
    plane.size[axis] = 1;
    plane.to_world.rows[axis][3] +=
        plane.to_world.rows[axis][axis] * request.integer("index", 0, grid_.size[axis] - 1);
    std::map<std::string, std::vector<float>> slices;
    for (const auto& [role, volume] : volumes_) slices[role] = cut(volume, plane).voxels;
    if (slices.contains("truth")) {
      std::ranges::transform(slices["result"], slices["truth"],
                             std::back_inserter(slices["difference"]), std::minus());
    }
    Packet packet;
    for (const auto& [role, values] : slices) {
      packet.add(role, ImageView<const float>{values.data(), grid_.size[axis == 0 ? 1 : 0],
                                              grid_.size[axis == 2 ? 1 : 2]});
    }
    return packet.reply();
  }

  /// The keys are those of `smalti score synth --json`.
  Reply scores(const Request& request) const {
    const ScoreReport report = score_files(files_, request.context);
    Packet packet(
        {{"command",
          CommandLine("smalti score synth").input(files_.result).input(files_.truth).text()}});
    if (const auto* image = std::get_if<ImageScores>(&report.scores)) {
      packet["scores"] = {{"mae", image->mae},
                          {"ncc_masked", or_null(image->ncc)},
                          {"psnr", or_null(image->psnr)},
                          {"ssim", or_null(image->ssim)},
                          {"bone_dice", or_null(image->bone_dice)}};
    } else {
      packet["scores"] = {{"dice", or_null(std::get<LabelScores>(report.scores).mean_dice)}};
    }
    return packet.reply();
  }

 private:
  ScoreFiles files_;
  std::map<std::string, Volume> volumes_;
  std::vector<Json> described_;
  std::vector<std::string> warnings_;
  Grid grid_;
};

}  // namespace

View view_volumes(const ViewFiles& files) {
  const auto state = std::make_shared<VolumeRoutes>(files);
  View view{
      {{"info", route(state, &VolumeRoutes::info)}, {"plane", route(state, &VolumeRoutes::plane)}},
      state->warnings()};
  if (!files.truth.empty()) view.routes["scores"] = route(state, &VolumeRoutes::scores);
  return view;
}

}  // namespace smalti::view
