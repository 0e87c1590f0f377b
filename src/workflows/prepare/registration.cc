#include "workflows/prepare/registration.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "core/execution.h"
#include "workflows/prepare/assessment.h"
#include "workflows/prepare/descent.h"
#include "workflows/prepare/fixed_image.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/warp.h"

namespace smalti {
namespace {

constexpr double kTurn = 0.4;  // Radians between starts.
/// How many times better than the headers' orientation an overturned one must be.
constexpr double kOverturnedGain = 1.3;
/// The share of the best merit at which the headers' alignment is believed.
constexpr double kHeadersShare = 0.95;
/// The same for scans on one grid, which somebody has most likely aligned already.
constexpr double kOneGridShare = 0.8;
constexpr int kThinSlab = 5;  // Slices.

Affine turn(const Shape& shape, int axis, double angle) {
  Point vector{};
  vector[axis] = angle;
  return rotation(vector, shape.centre);
}

/// Centre upon centre, after a turn and with a change of height in radii.
Affine centred(const Shape& fixed, const Shape& moving, const Affine& turned, double rise) {
  Affine move;
  for (int i = 0; i < 3; ++i) move.rows[i][3] = moving.centre[i] - fixed.centre[i];
  move.rows[2][3] += rise * std::max(fixed.radius, moving.radius);
  return move * turned;
}

/// The headers' alignment and others like it. Heads nod more than they turn or tilt, and fields
/// of view differ most in height.
std::vector<Fit> upright_starts(const Shape& fixed, const Shape& moving) {
  std::vector<Fit> starts(1);
  for (const double angle : {0.0, -kTurn, kTurn}) {
    const Affine nod = turn(fixed, 0, angle);
    for (const double rise : {0.0, -0.3, 0.3, -0.6, 0.6}) {
      starts.push_back({centred(fixed, moving, nod, rise)});
    }
    for (const int axis : {1, 2}) {
      for (const double other : {-kTurn, kTurn}) {
        starts.push_back({centred(fixed, moving, turn(fixed, axis, other) * nod, 0)});
      }
    }
  }
  return starts;
}

/// For a header that has the head upside down or back to front.
std::vector<Fit> overturned_starts(const Shape& fixed, const Shape& moving) {
  std::vector<Fit> starts;
  for (int axis = 0; axis < 3; ++axis) {
    const Affine over = turn(fixed, axis, std::numbers::pi);
    for (const double angle : {0.0, -kTurn, kTurn}) {
      for (const double rise : {0.0, -0.3, 0.3}) {
        starts.push_back({centred(fixed, moving, over * turn(fixed, 0, angle), rise)});
      }
    }
  }
  return starts;
}

/// A small overlap matches easily, so counts for less.
double merit(const Fit& fit) { return fit.score * fit.coverage; }

/// One moving image's search for its place on the fixed one.
class Search {
 public:
  /// Both must outlive it.
  Search(const FixedImage& fixed, const MovingImage& moving)
      : fixed_(fixed), shape_(moving.shape), moving_(moving.pyramid) {}

  bool blank() const { return fixed_.pyramid.blank() || moving_.blank(); }

  Fit best_fit() const {
    const Fit upright = best_from(upright_starts(fixed_.shape, shape_), 5);
    const Fit overturned = best_from(overturned_starts(fixed_.shape, shape_), 3);
    const Fit& best = merit(overturned) > kOverturnedGain * merit(upright) ? overturned : upright;
    return improved(best, kFine, 15);
  }

  Fit fit_near(const Affine& start) const {
    return improved(improved({start}, kMiddle, 11), kFine, 15);
  }

  Fit headers() const { return descended({}, kFine, false, 0); }

  Registration result(const Affine& map) const { return assess(fixed_, moving_, shape_, map); }

  /// From an affine result to one of the model.
  Registration finished(Registration fit, Model model) const {
    if (model == Model::kWarped && !fit.failure)
      fit.warp = find_warp(fixed_, moving_, fit.to_moving);
    // Heads differ in size, and a rigid search would match one side of the skull at the expense of
    // the other. The affine map's rigid part shares the difference out evenly.
    if (model == Model::kRigid) {
      fit.to_moving = rigid_part(fit.to_moving, fixed_.shape.centre);
      fit.displacement = distance(fixed_.body, fit.to_moving, {});
    }
    return fit;
  }

 private:
  bool between_subjects() const { return fixed_.contrasts == Contrasts::kSame; }

  Fit descended(const Affine& start, Level level, bool affine, int steps) const {
    const Metric metric = between_subjects() ? Metric::kCorrelation : Metric::kInformation;
    return descend(fixed_.samples[level], fixed_.shape, moving_.levels[level], start,
                   {metric, affine, resolution(fixed_.shape.radius, level), steps});
  }

  /// Two rounds, because the samples in common change as the images move. The very first is rigid.
  Fit improved(const Fit& fit, Level level, int steps) const {
    const Fit first = descended(fit.map, level, between_subjects() && level != kCoarse, steps);
    return descended(first.map, level, between_subjects(), steps);
  }

  /// Tries every start at the coarse level, and the best few at the middle one.
  Fit best_from(std::vector<Fit> fits, std::size_t finalists) const {
    for (const Level level : {kCoarse, kMiddle}) {
      parallel_for(fits.size(), [&](std::size_t i) { fits[i] = improved(fits[i], level, 11); });
      fits = leaders(std::move(fits), finalists);
    }
    return fits.front();
  }

  /// The best fits that differ from each other, best first.
  std::vector<Fit> leaders(std::vector<Fit> fits, std::size_t count) const {
    std::ranges::stable_sort(fits, std::greater(), merit);
    std::vector<Fit> chosen;
    for (const Fit& fit : fits) {
      const auto near = [&](const Fit& other) {
        return distance(fixed_.samples[kCoarse], fit.map, other.map) <
               resolution(fixed_.shape.radius, kCoarse);
      };
      if (chosen.size() < count && std::ranges::none_of(chosen, near)) chosen.push_back(fit);
    }
    return chosen;
  }

  const FixedImage& fixed_;
  const Shape& shape_;
  const Pyramid& moving_;
};

MovingImage prepared_for(const FixedImage& fixed, const Volume& moving, const Mask& mask) {
  return {shape_of(mask), Pyramid(moving, mask, fixed.shape.radius, fixed.contrasts),
          std::ranges::min(moving.grid.size)};
}

Registration nothing_to_align() {
  Registration result;
  result.failure = "one of the volumes is blank";
  return result;
}

}  // namespace

RegistrationTarget::RegistrationTarget(const Volume& volume, const Mask& mask)
    : fixed_(std::make_shared<FixedImage>(volume, mask, Contrasts::kSame)) {}

MovingImage RegistrationTarget::prepare(const Volume& moving, const Mask& moving_mask) const {
  return prepared_for(*fixed_, moving, moving_mask);
}

Registration RegistrationTarget::align(const MovingImage& moving, Model model) const {
  const Search search(*fixed_, moving);
  if (model == Model::kHeaders) {
    if (search.blank()) return {};
    Registration result = search.result({});
    result.failure = overlap_failure(result);
    return result;
  }
  if (search.blank()) return nothing_to_align();
  Registration result = search.result(search.best_fit().map);
  if (result.failure && moving.slices <= kThinSlab) {
    // So few slices give the search nothing to hold on to, yet they may lie right already.
    Registration unmoved = search.result({});
    if (!unmoved.failure && unmoved.resemblance >= kLeastResemblance) result = std::move(unmoved);
  }
  return search.finished(std::move(result), model);
}

Registration RegistrationTarget::refine(const MovingImage& moving, const Affine& start,
                                        Model model) const {
  const Search search(*fixed_, moving);
  if (search.blank()) return nothing_to_align();
  return search.finished(search.result(search.fit_near(start).map), model);
}

double RegistrationTarget::resemblance(const MovingImage& moving, const Affine& to_moving) const {
  const Search search(*fixed_, moving);
  return search.blank() ? 0 : search.result(to_moving).resemblance;
}

Volume laid(const Volume& moving, const Grid& onto, const Registration& fit,
            Interpolation interpolation) {
  return fit.warp ? resample(moving, onto, *fit.warp, fit.to_moving, interpolation)
                  : resample(moving, onto, fit.to_moving, interpolation);
}

Registration align_contrasts(const Volume& source, const Mask& source_mask, const Volume& output) {
  const FixedImage fixed(source, source_mask, Contrasts::kDifferent);
  const MovingImage moving = prepared_for(fixed, output, head_mask(output));
  const Search search(fixed, moving);
  if (search.blank()) return nothing_to_align();
  const Fit best = search.best_fit();
  const double share = same_grid(source.grid, output.grid) ? kOneGridShare : kHeadersShare;
  return search.result(merit(search.headers()) >= share * merit(best) ? Affine() : best.map);
}

}  // namespace smalti
