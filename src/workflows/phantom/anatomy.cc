#include "workflows/phantom/anatomy.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace smalti {
namespace {

constexpr Material kMuscle{Tissue::kSoft, 480, 260, 45};
constexpr Material kFat{Tissue::kSoft, 1050, 560, -90};
constexpr Material kMarrow{Tissue::kBone, 260, 160, 720};
constexpr Material kCsf{Tissue::kCsf, 210, 1000, 8};
constexpr Material kGrey{Tissue::kGrey, 560, 540, 40};
constexpr Material kNucleus{Tissue::kGrey, 650, 460, 36};
constexpr Material kWhite{Tissue::kWhite, 800, 370, 27};
constexpr Material kEye{Tissue::kEye, 240, 960, 12};
constexpr Material kSinus{Tissue::kSinus, 0, 0, -1000};

Material bone(double hu) { return {Tissue::kBone, 90, 60, hu}; }

/// About how many millimetres a point lies inside an ellipsoid; negative outside.
double inside(const Point& p, const Point& centre, const Point& radii) {
  double level = 0;
  double slope = 0;
  for (int i = 0; i < 3; ++i) {
    const double u = (p[i] - centre[i]) / radii[i];
    level += u * u;
    slope += u * u / (radii[i] * radii[i]);
  }
  if (slope == 0) return std::ranges::min(radii);
  return (1 - std::sqrt(level)) * std::sqrt(level / slope);
}

/// The union of two shapes, with the crease between them filled in over `width` millimetres.
double join(double a, double b, double width) {
  const double near = std::max(width - std::abs(a - b), 0.0);
  return std::max(a, b) + near * near / (4 * width);
}

/// Paired organs are described once, on the right.
Point mirrored(const Point& p) { return {std::abs(p[0]), p[1], p[2]}; }

/// For upright columns that end at this height and go down for ever.
Point column(const Point& p, double top) { return {p[0], p[1], std::max(p[2] - top, 0.0)}; }

}  // namespace

Waves::Waves(Random& random, int count, double wavelength) : waves_(count) {
  constexpr double kPi = std::numbers::pi;
  for (int i = 0; i < count; ++i) {
    // Directions follow a spiral over a hemisphere, so that no seed gives stripes.
    const double z = (i + random.uniform(0, 1)) / count;
    const double angle = 2 * kPi * std::numbers::phi * i + random.within(0.5);
    const double k = 2 * kPi / wavelength * random.uniform(0.8, 1.2);
    const double across = k * std::sqrt(1 - z * z);
    waves_[i] = {across * std::cos(angle), across * std::sin(angle), k * z, random.within(kPi)};
  }
}

double Waves::operator()(const Point& p) const {
  double sum = 0;
  for (const auto& w : waves_) {
    sum += std::sin(static_cast<float>(w[0] * p[0] + w[1] * p[1] + w[2] * p[2] + w[3]));
  }
  return sum * std::sqrt(2.0 / static_cast<double>(waves_.size()));
}

Anatomy::Anatomy(Random& random, double edge)
    : edge_(edge),
      scale_{1 + random.within(0.06), 1 + random.within(0.06), 1 + random.within(0.06)},
      scalp_(random.uniform(5, 7)),
      skull_(random.uniform(6, 8)),
      ventricle_(random.uniform(0.8, 1.3)),
      sinus_(random.uniform(0.8, 1.15)),
      outline_(random, 3, 150),
      thickness_(random, 3, 90),
      density_(random, 3, 50),
      folds_(random, 8, 25) {}

void Anatomy::paint(Material& under, const Material& over, double depth) const {
  const double share = std::clamp(0.5 + depth / edge_, 0.0, 1.0);
  under.t1 += share * (over.t1 - under.t1);
  under.t2 += share * (over.t2 - under.t2);
  under.hu += share * (over.hu - under.hu);
  if (depth > 0) under.tissue = over.tissue;
}

Material Anatomy::operator()(const Point& position) const {
  const Point p{position[0] / scale_[0], position[1] / scale_[1], position[2] / scale_[2]};
  const double vault = inside(p, {0, -4, 14}, {74, 92, 71}) + 1.2 * outline_(p);
  const double face = inside(p, {0, 34, -42}, {57, 52, 60});
  const double neck = inside(column(p, -20), {0, -14, 0}, {48, 52, 40});
  const double nose = inside(p, {0, 84, -40}, {10, 14, 20});
  const double under_skin = join(join(vault, join(face, neck, 10), 10), nose, 5);

  Material material;
  if (under_skin < -edge_) return material;
  paint(material, kMuscle, under_skin);
  paint(material, kFat, std::min(under_skin - 1.5, scalp_ - 1 - under_skin));
  // The orbits and the face push the floor of the cranium up at the front.
  const double floor = inside(p, {0, 62, -48}, {80, 62, 46});
  const double under_scalp = -join(scalp_ - vault, floor, 8);
  if (under_scalp < skull_ + edge_) paint_face(material, p, under_skin);
  if (under_scalp > -edge_) paint_cranium(material, p, under_scalp);

  const double cord = inside(column(p, -32), {0, -14, 0}, {8, 8, 14});
  paint(material, kCsf, std::min(cord + 3, -36 - p[2]));
  paint(material, kWhite, cord);
  return material;
}

void Anatomy::paint_face(Material& material, const Point& p, double under_skin) const {
  const Point side = mirrored(p);
  const double cavity = std::max({inside(side, {24, 54, -52}, {12 * sinus_, 15 * sinus_, 13}),
                                  inside(p, {0, 26, -30}, {11 * sinus_, 12 * sinus_, 9}),
                                  inside(side, {5, 58, -32}, {3, 18, 16}),
                                  inside(side, {50, -14, -38}, {5 * sinus_, 8 * sinus_, 7})});
  const double jaw = std::min(4 - std::abs(inside(p, {0, 36, -78}, {36, 34, 60})),
                              std::min(9 - std::abs(p[2] + 78), p[1] - 22));
  const double spine = inside(column(p, -45), {0, -10, 0}, {17, 21, 10});
  paint(material, bone(950), std::min(std::max({cavity + 2.5, jaw, spine}), under_skin - 4));
  paint(material, kSinus, std::min(cavity, under_skin - 6));
  paint(material, kSinus, inside(column(p, -55), {0, 24, 0}, {9, 6, 10}));
  paint(material, kFat, std::min(inside(side, {29, 54, -18}, {16, 24, 15}), under_skin - 1.5));
  paint(material, kEye, std::min(inside(side, {30, 63, -18}, {12, 12, 12}), under_skin - 1.5));
}

void Anatomy::paint_cranium(Material& material, const Point& p, double under_scalp) const {
  const double frontal = inside(mirrored(p), {9, 76, 10}, {10 * sinus_, 4 * sinus_, 9 * sinus_});
  const double thickness = skull_ + 1.1 * thickness_(p);
  const double under_skull = std::min(under_scalp - thickness, -frontal - 2);
  if (under_skull < edge_) {
    paint(material, bone(1300 + 80 * density_(p)), under_scalp);
    paint(material, kMarrow, std::min(under_scalp, -under_skull) - 2.6);
    paint(material, kSinus, std::min(frontal, under_scalp - 1.5));
  }
  if (under_skull > -edge_) paint_brain(material, p, under_skull);
}

void Anatomy::paint_brain(Material& material, const Point& p, double under_skull) const {
  const Point side = mirrored(p);
  // The hemispheres meet only at the corpus callosum; a cleft cuts off the cerebellum.
  const double fissure = std::max(side[0] + 1, inside(p, {0, -4, 6}, {30, 42, 32}) + 1);
  const double cleft = std::abs(inside(p, {0, -46, -32}, {52, 36, 26})) + 1.2;
  const double under_pia = std::min({under_skull, fissure, cleft}) - 2;
  // Sulci follow the field's zeros, and close with depth.
  const double from_sulcus = 4.5 * std::abs(folds_(p)) + std::max(under_pia - 11, 0.0) * 0.6 - 0.5;
  const double in_brain = std::min(under_pia, from_sulcus);
  paint(material, kCsf, under_skull);
  paint(material, kGrey, in_brain);
  paint(material, kWhite, std::min(under_pia - 2.5, from_sulcus - 2));
  paint(material, kNucleus,
        std::max(inside(side, {11, -12, 6}, {9, 14, 9}), inside(side, {26, 8, 8}, {6, 16, 10})));

  // The lateral ventricles arch over the thalami, and spread towards their ends.
  const double along = (p[1] + 4) * (p[1] + 4);
  const Point arched{side[0] - 0.008 * along, p[1], p[2] + 0.011 * along};
  paint(material, kCsf,
        std::max(inside(arched, {9, -6, 25}, {6 * ventricle_, 36, 7 * ventricle_}),
                 inside(p, {0, -4, 4}, {2 * ventricle_, 13, 9})));
}

}  // namespace smalti
