#include <algorithm>
#include <cmath>

#include "smalti/volume.h"

namespace smalti {
namespace {

double cofactor(const Affine& a, int row, int column) {
  const auto& r1 = a.rows[(row + 1) % 3];
  const auto& r2 = a.rows[(row + 2) % 3];
  const int c1 = (column + 1) % 3;
  const int c2 = (column + 2) % 3;
  return r1[c1] * r2[c2] - r1[c2] * r2[c1];
}

}  // namespace

Point Affine::operator()(const Point& p) const {
  Point q;
  for (int i = 0; i < 3; ++i) {
    q[i] = rows[i][0] * p[0] + rows[i][1] * p[1] + rows[i][2] * p[2] + rows[i][3];
  }
  return q;
}

Affine Affine::operator*(const Affine& first) const {
  Affine product;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 4; ++j) {
      product.rows[i][j] = j == 3 ? rows[i][3] : 0.0;
      for (int k = 0; k < 3; ++k) product.rows[i][j] += rows[i][k] * first.rows[k][j];
    }
  }
  return product;
}

double Affine::determinant() const {
  double sum = 0;
  for (int j = 0; j < 3; ++j) sum += rows[0][j] * cofactor(*this, 0, j);
  return sum;
}

Affine Affine::inverse() const {
  const double scale = 1 / determinant();
  Affine result;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      result.rows[i][j] = cofactor(*this, j, i) * scale;
      result.rows[i][3] -= result.rows[i][j] * rows[j][3];
    }
  }
  return result;
}

Point Grid::spacing() const {
  const auto& m = to_world.rows;
  Point step;
  for (int j = 0; j < 3; ++j) step[j] = std::hypot(m[0][j], m[1][j], m[2][j]);
  return step;
}

bool same_grid(const Grid& a, const Grid& b) {
  if (a.size != b.size) return false;
  constexpr double kTolerance = 0.01;
  const Affine a_to_b = b.to_world.inverse() * a.to_world;
  // An affine map moves no voxel further than it moves one of the corners.
  for (int corner = 0; corner < 8; ++corner) {
    Point p;
    for (int i = 0; i < 3; ++i) p[i] = (corner >> i & 1) * (a.size[i] - 1.0);
    const Point q = a_to_b(p);
    if (!(std::hypot(q[0] - p[0], q[1] - p[1], q[2] - p[2]) <= kTolerance)) return false;
  }
  return true;
}

}  // namespace smalti
