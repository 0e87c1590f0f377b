// The thesis's graph, control map and solver, against its equations on dense matrices in double.
#include <gmock/gmock.h>

#include <numeric>

#include "methods/saliency/back_end.h"
#include "methods/saliency/cues/control.h"
#include "methods/saliency/graph/pairs.h"
#include "methods/saliency/graph/solver.h"
#include "saliency/pictures.h"
#include "support/devices.h"
#include "support/targets.h"

namespace smalti::salient {
namespace {

/// Every feature already runs from 0 to 1.
Regions random_regions(int count) {
  const auto feature = [&](int seed) { return unit_range(random_values(count, seed)); };
  return {count, Values(1, count), feature(1), feature(2), feature(3), feature(4), feature(5)};
}

double apart(std::initializer_list<const Values*> features, int p, int q) {
  double sum = 0;
  for (const Values* feature : features) sum += std::pow((*feature)[p] - (*feature)[q], 2);
  return sum;
}

using PublishedTermsTest = DeviceTest;
SMALTI_TEST_ON(PublishedTermsTest, "cpu", "cuda", "opencl");

TEST_P(PublishedTermsTest, GraphHasTheNearestNeighboursWithTheThesisWeights) {
  for (const auto& size : {std::array{1, 5}, {2, 5}, {17, 5}, {100, 5}, {49, 40}, {270, 3}}) {
    const int count = size[0];
    const Regions r = random_regions(count);
    on_every_target([&] {
      const Graph graph = published_terms(r, size[1], 0.1F, false, *open_back_end(context)).graph;
      const std::vector<int> reverse = reverse_edges(graph);
      const Matrix weights = dense(graph);
      for (int p = 0; p < count; ++p) {
        const auto distance = [&](int q) {
          return 0.81 * apart({&r.l, &r.a, &r.b}, p, q) + apart({&r.x, &r.y}, p, q);
        };
        std::vector<int> others(count);
        std::iota(others.begin(), others.end(), 0);
        std::erase(others, p);
        std::ranges::sort(others, {}, distance);
        others.resize(std::min(size[1], count - 1));
        ASSERT_THAT(others, testing::ElementsAreArray(graph.neighbours(p)));
        for (int edge = graph.first[p]; edge < graph.first[p + 1]; ++edge) {
          const int q = graph.target[edge];
          ASSERT_NEAR(graph.value[edge], std::sqrt(std::exp(-distance(q) / 0.1)), 1e-4);
          ASSERT_EQ(reverse[edge] >= 0, weights[q][p] > 0);
          ASSERT_TRUE(reverse[edge] < 0 || reverse[reverse[edge]] == edge);
        }
      }
    });
  }
}

TEST(Graph, ClosedByTheBorderJoinsHopsAndAllOfTheBorder) {
  Connection path{70};
  for (int p = 1; p < 70; ++p) path.contacts.push_back({p - 1, p});
  Values border(70);
  border[0] = border[30] = border[69] = 1;
  const Values look = random_values(70, 1);
  for (const int hops : {1, 2}) {
    const Matrix lengths =
        dense(closed_by_border(adjacency(path), hops, border, as_rows({look})), -1);
    for (int p = 0; p < 70; ++p) {
      for (int q = 0; q < 70; ++q) {
        const bool joined = p != q && (std::abs(p - q) <= hops || border[p] * border[q] > 0);
        ASSERT_NEAR(lengths[p][q], joined ? std::abs(look[p] - look[q]) : -1, 1e-6);
      }
    }
  }
}

TEST_P(PublishedTermsTest, ControlIsContrastTimesTheCentrePrior) {
  const Regions r = random_regions(83);
  Values expected(83);
  for (int p = 0; p < 83; ++p) {
    double contrast = 0;
    for (int q = 0; q < 83; ++q) {
      contrast += std::exp(-apart({&r.x, &r.y}, p, q) / 0.1) * apart({&r.l, &r.a, &r.b}, p, q);
    }
    expected[p] = static_cast<float>(
        contrast * std::exp(-(std::pow(r.x[p] - 0.5, 2) + std::pow(r.y[p] - 0.5, 2)) / 0.1));
  }
  expected = (expected - expected.min()) / (expected.max() - expected.min());
  on_every_target([&] {
    const Values control = published_terms(r, 5, 0.1F, true, *open_back_end(context)).control;
    EXPECT_LT(Values(std::abs(control - expected)).max(), 2e-4);
  });
}

class Solver : public DeviceTest {
 protected:
  static constexpr int kCount = 60;

  /// Eq. 3.61, then update(u, divergence, v). Incoming edges count only if they have a reverse.
  template <class Update>
  Values published(double dual_step, const Update& update) const {
    std::vector<double> u(std::begin(v), std::end(v));
    Matrix d(kCount, std::vector<double>(kCount));
    for (int iteration = 0; iteration < 50; ++iteration) {
      for (int p = 0; p < kCount; ++p) {
        for (int q = 0; q < kCount; ++q) d[p][q] += dual_step * root[p][q] * (u[q] - u[p]);
        const double norm =
            std::sqrt(std::inner_product(d[p].begin(), d[p].end(), d[p].begin(), 0.0));
        for (double& value : d[p]) value /= std::max(1.0, norm);
      }
      for (int p = 0; p < kCount; ++p) {
        double divergence = 0;
        for (int q = 0; q < kCount; ++q) divergence += root[p][q] * (d[p][q] - d[q][p]);
        u[p] = std::clamp(update(u[p], divergence, v[p]), 0.0, 1.0);
      }
    }
    Values result(kCount);
    std::ranges::copy(u, std::begin(result));
    return result;
  }

  /// Eq. 3.64.
  double energy(const Values& u, double lambda, double alpha, double delta) const {
    double total = 0;
    for (int p = 0; p < kCount; ++p) {
      double variation = 0;
      for (int q = 0; q < kCount; ++q) variation += std::pow(root[p][q] * (u[q] - u[p]), 2);
      total += std::sqrt(variation) + lambda / (2 * alpha) * std::pow(u[p] - v[p], 2) -
               std::pow(1 - delta * u[p], 2) / (2 * alpha * alpha);
    }
    return total;
  }

  Solution run(const Model& model) const {
    return open_back_end(context)->solve(graph, v, v, model, true);
  }

  const Graph graph =
      published_terms(random_regions(kCount), 5, 0.1F, false, *open_back_end({})).graph;
  const Matrix root = dense(graph);
  const Values v = random_values(kCount, 9);
};

SMALTI_TEST_ON(Solver, "cpu", "cuda", "opencl");

TEST_P(Solver, TakesThePublishedStepsWithTheSaliencyTerm) {
  const Values expected = published(0.33, [](double u, double divergence, double control) {
    const double a = 0.2 * 0.2 / (1.5 * 1.5) - 1 / 1.5;
    const double b = 0.2 / (1.5 * 1.5) - control / 1.5;
    return (1 + a * 0.3) * u + 0.3 * (divergence - b);
  });
  on_every_target([&] {
    const Solution solution = run({SaliencyModel::kSalTerm, true, 1, 1.5, 0.2, 50});
    EXPECT_LT(Values(std::abs(solution.u - expected)).max(), 1e-4);
    ASSERT_EQ(solution.energy.size(), 51);
    EXPECT_NEAR(solution.energy.front(), energy(v, 1, 1.5, 0.2), 1e-3);
    EXPECT_NEAR(solution.energy.back(), energy(expected, 1, 1.5, 0.2), 1e-3);
  });
}

TEST_P(Solver, TakesThePublishedStepsOfPlainNltv) {
  const Values expected = published(0.03, [](double u, double divergence, double control) {
    return 0.7 * u + 0.3 * (divergence / 0.1 + control);
  });
  EXPECT_LT(
      Values(std::abs(run({SaliencyModel::kNltv, true, 0.1, 1.5, 0.2, 50}).u - expected)).max(),
      1e-4);
}

TEST_P(Solver, ReachesTheMinimumWithTheTrueDivergence) {
  for (const float lambda : {5.0F, 20.0F, 500.0F}) {
    const Values u = run({SaliencyModel::kSalTerm, false, lambda, 1.5, 2.5, 2000}).u;
    const double least = energy(u, lambda, 1.5, 2.5);
    for (int trial = 0; trial < 2 * kCount; ++trial) {
      Values nudge(kCount);
      nudge[trial / 2] = trial % 2 == 0 ? 0.01F : -0.01F;
      ASSERT_GE(energy(clamped(u + nudge), lambda, 1.5, 2.5), least - 1e-4);
      ASSERT_GE(
          energy(clamped(u + 0.01F * (random_values(kCount, trial) - 0.5F)), lambda, 1.5, 2.5),
          least - 1e-4);
    }
  }
}

TEST_P(Solver, StopsOnceTheEnergySettles) {
  const Solution solution = run({SaliencyModel::kSalTerm, false, 5, 1.5, 2.5, 5000, 1e-3});
  const std::vector<double>& curve = solution.energy;
  ASSERT_EQ(std::ssize(curve), solution.iterations + 1);
  EXPECT_GT(solution.iterations, 5);
  for (std::size_t i = 1; i < curve.size(); ++i) {
    EXPECT_EQ(std::abs(curve[i] - curve[i - 1]) <= 1e-3, i + 1 == curve.size());
  }
}

TEST_P(Solver, Nll0FlattensNoiseAndKeepsAJumpAtItsFullHeight) {
  Graph path;
  Values noisy(40);
  for (int p = 0; p < 40; ++p) {
    noisy[p] = (p < 20 ? 0.1F : 0.9F) + (p % 2 == 0 ? 0.02F : -0.02F);
    path.target.push_back(p < 39 ? p + 1 : 38);
    path.value.push_back(1);
    path.end_vertex();
  }
  const Solution solution = open_back_end(context)->solve(
      path, noisy, noisy, {SaliencyModel::kNll0, true, 0.02, 1, 0, 200}, true);
  for (int p = 0; p < 40; ++p) EXPECT_NEAR(solution.u[p], p < 20 ? 0.1 : 0.9, 2e-3);
  EXPECT_NEAR(solution.energy.back(), 0.02 + 40 * 0.02 * 0.02 / 2, 1e-3);
}

}  // namespace
}  // namespace smalti::salient
