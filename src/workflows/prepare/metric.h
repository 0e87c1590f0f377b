// How much one list of intensities says about another.
#pragma once

#include <vector>

namespace smalti {

/// Both are in nats a sample, so that one penalty and one tolerance suit either.
enum class Metric {
  kCorrelation,  ///< The information of a straight line's fit; negative if the line falls.
  kInformation,  ///< Mutual information, with a spline window (Mattes et al., 2003).
};

/// Compares lists of equal length whose values lie from 0 to 1. If `slopes` is given, it receives
/// the derivative with respect to each moving value, times the length.
double compare(Metric metric, const std::vector<float>& fixed, const std::vector<float>& moving,
               std::vector<float>* slopes = nullptr);

/// Pearson's; 0 if either list is flat or empty.
double correlation(const std::vector<float>& fixed, const std::vector<float>& moving);

}  // namespace smalti
