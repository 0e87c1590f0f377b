#include "workflows/prepare/spline.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace smalti {
namespace {

// Left to the first product, this could be half done in another thread when the process forks.
[[maybe_unused]] const bool kEigenIsReady = (Eigen::initParallel(), true);

double cubic_b_spline(double t) {
  const auto cube = [](double x) { return x > 0 ? x * x * x : 0; };
  return (cube(2 - std::abs(t)) - 4 * cube(1 - std::abs(t))) / 6;
}

using Matrix = Eigen::Map<const Eigen::MatrixXf>;

/// Applies each axis's matrix, from voxels to control points or the other way.
std::vector<float> transformed(std::vector<float> values, const SplineSmoother::Basis& basis,
                               const Extent& from, const Extent& to, bool to_controls) {
  // Each product also makes the fastest axis the slowest, so three restore the order.
  for (int axis = 0; axis < 3; ++axis) {
    const Eigen::Index lines = std::ssize(values) / from[axis];
    std::vector<float> next(lines * to[axis]);
    const Matrix in(values.data(), from[axis], lines);
    Eigen::Map<Eigen::MatrixXf> out(next.data(), lines, to[axis]);
    if (to_controls) {
      out.noalias() = in.transpose() * Matrix(basis[axis].data(), from[axis], to[axis]);
    } else {
      out.noalias() = in.transpose() * Matrix(basis[axis].data(), to[axis], from[axis]).transpose();
    }
    values = std::move(next);
  }
  return values;
}

}  // namespace

SplineSmoother::SplineSmoother(const Volume& samples, double span) : voxels_(samples.grid.size) {
  const Point spacing = samples.grid.spacing();
  Basis squares;
  for (int axis = 0; axis < 3; ++axis) {
    const int count = voxels_[axis];
    const double step = std::min(spacing[axis] / span, 1.0);
    controls_[axis] = static_cast<int>(std::ceil((count - 1) * step - 1e-3)) + 3;
    Eigen::ArrayXXf b(count, controls_[axis]);
    for (int i = 0; i < count; ++i) {
      const double position = (i - 0.5 * (count - 1)) * step + 0.5 * (controls_[axis] - 1);
      for (int k = 0; k < controls_[axis]; ++k) b(i, k) = cubic_b_spline(position - k);
    }
    const auto flat = [](const Eigen::ArrayXXf& array) {
      return std::vector<float>(array.data(), array.data() + array.size());
    };
    evaluation_[axis] = flat(b);
    squares[axis] = flat(b.square());
    proposal_[axis] = flat(b.cube().colwise() / b.square().rowwise().sum());
  }
  weights_ = transformed(samples.voxels, squares, voxels_, controls_, true);
}

std::vector<float> SplineSmoother::operator()(const std::vector<float>& values) const {
  std::vector<float> controls = transformed(values, proposal_, voxels_, controls_, true);
  for (std::size_t i = 0; i < controls.size(); ++i) {
    controls[i] = weights_[i] > 0 ? controls[i] / weights_[i] : 0;
  }
  return transformed(std::move(controls), evaluation_, controls_, voxels_, false);
}

}  // namespace smalti
