#include "workflows/phantom/phantom.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/box.h"
#include "core/execution.h"
#include "workflows/phantom/anatomy.h"
#include "workflows/phantom/random.h"

namespace smalti {
namespace {

constexpr float kMrNoise = 18;
constexpr float kCtNoise = 8;
constexpr double kBias = 0.11;           // The standard deviation of the gain's logarithm.
constexpr double kBiasWavelength = 380;  // Millimetres.

Pose random_pose(Random& random) {
  Pose pose;
  for (double& angle : pose.degrees) angle = random.within(6);
  for (double& shift : pose.shift) shift = random.within(4);
  return pose;
}

}  // namespace

Affine Pose::to_world() const {
  Affine map;
  for (int axis = 0; axis < 3; ++axis) {
    const double angle = degrees[axis] * std::numbers::pi / 180;
    const int u = (axis + 1) % 3;
    const int v = (axis + 2) % 3;
    Affine turn;
    turn.rows[u][u] = turn.rows[v][v] = std::cos(angle);
    turn.rows[v][u] = std::sin(angle);
    turn.rows[u][v] = -std::sin(angle);
    map = turn * map;
  }
  for (int axis = 0; axis < 3; ++axis) map.rows[axis][3] = shift[axis];
  return map;
}

Phantom make_phantom(unsigned seed, const Grid& grid, const PhantomOptions& options) {
  Random random(seed, 0);
  const double voxel = std::cbrt(std::abs(grid.to_world.determinant()));
  const Anatomy anatomy(random, std::max(voxel, 1.5));
  const Waves mr_bias(random, 3, kBiasWavelength);
  const Waves t2_bias(random, 3, kBiasWavelength);
  const Affine to_head =
      options.pose.value_or(random_pose(random)).to_world().inverse() * grid.to_world;

  Phantom phantom{Volume(grid), Volume(grid), Volume(grid), Volume(grid), Mask(grid)};
  parallel_for(grid.size[2], [&](std::size_t slice) {
    Random noise(seed, slice + 1);
    const auto scan = [&](double signal, const Waves& bias, const Point& p) {
      if (options.bias && signal > 0) signal *= std::exp(kBias * bias(p));
      const auto value = static_cast<float>(signal);
      return options.noise ? std::sqrt(std::norm(value + noise.normal(kMrNoise))) : value;
    };
    const Box box{{0, 0, static_cast<int>(slice)}, {grid.size[0], grid.size[1], 1}};
    for_each_voxel(box, [&](int x, int y, int z) {
      const Point p = to_head({1.0 * x, 1.0 * y, 1.0 * z});
      const Material material = anatomy(p);
      phantom.mr(x, y, z) = scan(material.t1, mr_bias, p);
      phantom.t2(x, y, z) = scan(material.t2, t2_bias, p);
      phantom.ct(x, y, z) =
          static_cast<float>(material.hu) + (options.noise ? noise.normal(kCtNoise).real() : 0);
      phantom.labels(x, y, z) = static_cast<float>(material.tissue);
      phantom.head(x, y, z) = material.tissue != Tissue::kAir;
    });
  });
  return phantom;
}

Grid centred_grid(const Extent& size, const Point& spacing) {
  Grid grid{size, {}};
  for (int i = 0; i < 3; ++i) {
    grid.to_world.rows[i][i] = spacing[i];
    grid.to_world.rows[i][3] = -0.5 * (size[i] - 1) * spacing[i];
  }
  return grid;
}

}  // namespace smalti
