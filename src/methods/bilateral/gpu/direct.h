// The direct filter on a GPU.
#pragma once

#include <string>

#include "gpu/back_end.h"
#include "methods/bilateral/direct.h"

namespace smalti::bilateral_filter {

/// What a filtering kernel is compiled for.
struct GpuVariant {
  int guides;
  int colours;
  bool plain;  ///< The guide's colours are the image's.
  bool gaussian;

  /// The colours and the pixel's own weight, in a size that loads whole.
  int record_floats() const;
};

std::string gpu_preparing_text(const gpu::Limits& limits);
std::string gpu_filtering_text(const gpu::Limits& limits, const GpuVariant& variant);

BilateralSummary filter_on_gpu(const DirectJob& job);

}  // namespace smalti::bilateral_filter
