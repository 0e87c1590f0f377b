// Sorting slices into the volumes that they could be, and choosing one of those.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/dicom/image.h"

namespace smalti::dicom {

/// Slices of one series, size and orientation, in order along their normal.
struct Stack {
  std::vector<Slice> slices;
  /// Its series' number, with a part if others share that: "5" or "5.2".
  std::string label;
  /// What tells it from the others of its series, such as "echo 2 ".
  std::string traits;
};

/// The distance of a slice from the origin, along the normal of `first`.
double depth(const Slice& slice, const Slice& first);

/// Slices that are closer than this, in millimetres, share a position.
constexpr double kSamePosition = 0.01;

/// In order of series number. Copies of an image are dropped. The order of `slices` breaks ties.
std::vector<Stack> sort_into_stacks(std::vector<Slice> slices);

/// The stack that `choice` names or, if that is empty, the only one that is a scan and no
/// localiser. Otherwise throws InputError, with the cause and a list of the stacks.
Stack choose_stack(std::vector<Stack> stacks, std::string_view choice);

}  // namespace smalti::dicom
