// The valid values of a numeric option, for a slider.
#pragma once

#include <optional>

#include "smalti/options.h"

namespace smalti {

struct OptionRange {
  double min = 0;
  double max = 0;
  bool whole = false;
};

/// Nothing unless the option is as integer_option() or number_option() made it.
std::optional<OptionRange> range_of(const Option& option);

}  // namespace smalti
