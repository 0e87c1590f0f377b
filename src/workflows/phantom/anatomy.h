// The phantom's shapes and tissues, as a function of position in the upright head.
#pragma once

#include <array>
#include <vector>

#include "workflows/phantom/phantom.h"
#include "workflows/phantom/random.h"

namespace smalti {

/// A smooth random field of mean 0 and standard deviation 1: a sum of plane waves.
class Waves {
 public:
  Waves(Random& random, int count, double wavelength);
  double operator()(const Point& p) const;

 private:
  std::vector<std::array<double, 4>> waves_;  // A wave vector and a phase.
};

/// What the scanners see of a tissue, before bias and noise.
struct Material {
  Tissue tissue = Tissue::kAir;
  double t1 = 0;
  double t2 = 0;
  double hu = -1000;
};

class Anatomy {
 public:
  /// Tissues blend into each other over `edge` millimetres.
  Anatomy(Random& random, double edge);
  Material operator()(const Point& position) const;

 private:
  /// Lays `over` on `under`, for a point that is `depth` millimetres inside the shape of `over`.
  void paint(Material& under, const Material& over, double depth) const;
  void paint_face(Material& material, const Point& p, double under_skin) const;
  void paint_cranium(Material& material, const Point& p, double under_scalp) const;
  void paint_brain(Material& material, const Point& p, double under_skull) const;

  double edge_;
  Point scale_;
  double scalp_;      // Millimetres.
  double skull_;      // Millimetres, on average.
  double ventricle_;  // A factor.
  double sinus_;      // A factor.
  Waves outline_;
  Waves thickness_;
  Waves density_;
  Waves folds_;
};

}  // namespace smalti
