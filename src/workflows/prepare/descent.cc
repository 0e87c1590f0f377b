#include "workflows/prepare/descent.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <cstddef>

#include "workflows/prepare/cell.h"
#include "workflows/prepare/kernels.h"

namespace smalti {
namespace {

/// A move, a turn, three stretches and three shears, each as millimetres at the subject's radius.
using Vector = Eigen::Matrix<double, 12, 1>;
using Matrix = Eigen::Matrix<double, 12, 12>;
using Rows = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>;

/// Nats for each unit of squared strain. It holds directions that the images say little about,
/// such as the thickness of a slab, and barely moves the others.
constexpr double kStiffness = 0.7;
constexpr std::size_t kFewestSamples = 32;

Rows rows_of(const Affine& map) {
  Rows rows;
  for (int i = 0; i < 12; ++i) rows(i / 4, i % 4) = map.rows[i / 4][i % 4];
  return rows;
}

Eigen::Map<Eigen::ArrayXf> array_of(std::vector<float>& values) {
  return {values.data(), std::ssize(values)};
}

Affine about(const Point& centre, const Eigen::Matrix3d& linear) {
  Affine map;
  for (int i = 0; i < 3; ++i) {
    map.rows[i][3] = centre[i];
    for (int j = 0; j < 3; ++j) {
      map.rows[i][j] = linear(i, j);
      map.rows[i][3] -= linear(i, j) * centre[j];
    }
  }
  return map;
}

Eigen::Matrix3d squared_stretch(const Affine& map) {
  const Eigen::Matrix3d linear = rows_of(map).leftCols<3>();
  return linear.transpose() * linear;
}

class Objective {
 public:
  Objective(const std::vector<Sample>& samples, const Shape& shape, const Volume& moving,
            const Affine& start, const Descent& descent)
      : shape_(shape),
        moving_(moving.view()),
        to_voxels_(moving.grid.to_world.inverse()),
        start_(start),
        descent_(descent) {
    const Affine map = to_voxels_ * start;
    for (const Sample& sample : samples) {
      const Point& p = sample.position;
      if (!covers(moving_.size, map(p))) continue;
      for (int i = 0; i < 3; ++i) offsets_[i].push_back(static_cast<float>(p[i] - shape.centre[i]));
      fixed_.push_back(sample.value);
    }
    values_.resize(fixed_.size());
    moves_ = gradients_ = zero_points(fixed_.size());
  }

  std::size_t size() const { return fixed_.size(); }

  Affine map_at(const Vector& x) const {
    const Vector u = x / shape_.radius;
    Eigen::Matrix3d strain;
    strain << 1 + u[6], u[9], u[10], u[9], 1 + u[7], u[11], u[10], u[11], 1 + u[8];
    Affine change = rotation({u[3], u[4], u[5]}, shape_.centre);
    if (descent_.affine) change = change * about(shape_.centre, strain);
    for (int i = 0; i < 3; ++i) change.rows[i][3] += x[i];
    return start_ * change;
  }

  /// The score at x. The two functions below describe the last x that was scored.
  double score(const Vector& x) {
    x_ = x;
    const Rows map = voxel_map(x);
    for (int axis = 0; axis < 3; ++axis) {
      const Eigen::RowVector4f row = map.row(axis).cast<float>();
      array_of(moves_[axis]) = row[0] * array_of(offsets_[0]) + row[1] * array_of(offsets_[1]) +
                               row[2] * array_of(offsets_[2]);
    }
    sample(moving_, {{map(0, 3), map(1, 3), map(2, 3)}, {}, &moves_}, values_, &gradients_);
    return compare(descent_.metric, fixed_, values_, &slopes_) - strain(x).squaredNorm() / 2;
  }

  Vector gradient() const {
    Vector mean;
    for (Eigen::Index axis = 0; axis < 3; ++axis) {
      float x = 0, y = 0, z = 0, one = 0;
#pragma omp simd reduction(+ : x, y, z, one)
      for (std::size_t i = 0; i < fixed_.size(); ++i) {
        const float force = slopes_[i] * gradients_[axis][i];
        x += force * offsets_[0][i];
        y += force * offsets_[1][i];
        z += force * offsets_[2][i];
        one += force;
      }
      mean.segment<4>(4 * axis) = Eigen::Vector4d(x, y, z, one) / static_cast<double>(size());
    }
    return map_jacobian().transpose() * mean - strain_jacobian().transpose() * strain(x_);
  }

  /// The inverse of Fisher's information, which stands in for the Hessian.
  Matrix covariance() const {
    const std::size_t stride = size() / 1000 + 1;
    Matrix sum = Matrix::Zero();
    for (std::size_t i = 0; i < size(); i += stride) {
      const Vector row = pull(i).reshaped().cast<double>();
      sum += row.lazyProduct(row.transpose());
    }
    sum *= static_cast<double>(stride) / static_cast<double>(size());
    const Matrix chain = map_jacobian();
    const Matrix penalty = strain_jacobian();
    Matrix fisher = chain.transpose() * sum * chain;
    fisher += penalty.transpose() * penalty;
    fisher.diagonal().array() += 1e-3 * fisher.trace() / 12 + 1e-12;
    return fisher.llt().solve(Matrix::Identity());
  }

 private:
  /// From a sample's offset to the moving image's voxels.
  Rows voxel_map(const Vector& x) const {
    Affine from_offset;
    for (int i = 0; i < 3; ++i) from_offset.rows[i][3] = shape_.centre[i];
    return rows_of(to_voxels_ * map_at(x) * from_offset);
  }

  /// The penalty is half of this vector's squared length.
  Vector strain(const Vector& x) const {
    const Eigen::Matrix3d green = (squared_stretch(map_at(x)) - Eigen::Matrix3d::Identity()) / 2;
    Vector result = Vector::Zero();
    result.head<9>() = std::sqrt(kStiffness) * green.reshaped();
    return result;
  }

  /// One sample's derivative with respect to the voxel map's elements, transposed.
  Eigen::Matrix<float, 4, 3> pull(std::size_t i) const {
    return slopes_[i] * Eigen::Vector4f(offsets_[0][i], offsets_[1][i], offsets_[2][i], 1) *
           Eigen::RowVector3f(gradients_[0][i], gradients_[1][i], gradients_[2][i]);
  }

  template <class Function>
  Matrix jacobian(const Function& function) const {
    const double step = 1e-5 * shape_.radius;
    const Vector here = function(x_);
    Matrix result = Matrix::Zero();
    for (int k = 0; k < (descent_.affine ? 12 : 6); ++k) {
      result.col(k) = (function(x_ + step * Vector::Unit(k)) - here) / step;
    }
    return result;
  }

  Matrix map_jacobian() const {
    return jacobian([this](const Vector& x) { return Vector(voxel_map(x).data()); });
  }

  Matrix strain_jacobian() const {
    if (!descent_.affine) return Matrix::Zero();
    return jacobian([this](const Vector& x) { return strain(x); });
  }

  Shape shape_;
  VolumeView moving_;
  Affine to_voxels_;
  Affine start_;
  Descent descent_;
  Points offsets_;  // From the subject's centre.
  std::vector<float> fixed_;
  Vector x_ = Vector::Zero();
  std::vector<float> values_;
  Points moves_;  // The offsets, in the moving image's voxels.
  Points gradients_;
  std::vector<float> slopes_;
};

}  // namespace

Fit descend(const std::vector<Sample>& samples, const Shape& fixed, const Volume& moving,
            const Affine& start, const Descent& descent) {
  Objective objective(samples, fixed, moving, start, descent);
  if (objective.size() < kFewestSamples) return {start};
  const double coverage =
      static_cast<double>(objective.size()) / static_cast<double>(samples.size());
  Vector x = Vector::Zero();
  double score = objective.score(x);
  if (descent.steps == 0) return {start, score, coverage};
  Vector gradient = objective.gradient();
  Matrix inverse = objective.covariance();

  const double tolerance = 0.01 * descent.resolution;
  for (int iteration = 0; iteration < descent.steps; ++iteration) {
    Vector step = inverse * gradient;
    if (!(step.norm() > 0)) break;
    // Noise inflates the Hessian, so a first step that trusted it could pass for convergence.
    const double shortest = iteration == 0 ? 0.2 * descent.resolution : 0;
    step *= std::clamp(step.norm(), shortest, 2 * descent.resolution) / step.norm();
    double next = objective.score(x + step);
    while (!(next > score) && step.norm() > tolerance) next = objective.score(x + (step /= 3));
    if (!(next > score)) break;
    x += step;
    score = next;
    if (step.norm() < tolerance) break;

    const Vector change = gradient - objective.gradient();
    gradient -= change;
    const double curvature = step.dot(change);
    if (curvature <= 0) {
      inverse *= 2;
      continue;
    }
    if (iteration == 0) inverse *= curvature / change.dot(inverse * change);
    const Matrix update = Matrix::Identity() - step * change.transpose() / curvature;
    inverse = update * inverse * update.transpose() + step * step.transpose() / curvature;
  }
  return {objective.map_at(x), score, coverage};
}

Affine rotation(const Point& axis, const Point& centre) {
  const Eigen::Vector3d vector(axis.data());
  return about(centre, Eigen::AngleAxisd(vector.norm(), vector.normalized()).toRotationMatrix());
}

Affine rigid_part(const Affine& map, const Point& centre) {
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(squared_stretch(map));
  return map * about(centre, solver.operatorInverseSqrt());
}

std::array<double, 2> stretch_range(const Affine& map) {
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(squared_stretch(map));
  const auto& squares = solver.eigenvalues();
  return {std::sqrt(std::max(squares[0], 0.0)), std::sqrt(squares[2])};
}

}  // namespace smalti
