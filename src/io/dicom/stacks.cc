#include "io/dicom/stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "io/dicom/pixels.h"
#include "io/dicom/vector.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

constexpr double kTolerance = 1e-3;

bool are_alike(const Slice& a, const Slice& b) {
  const auto shape = [](const Slice& slice) {
    return std::tie(slice.image->width, slice.image->height, slice.image->no_scan, slice.localiser);
  };
  const auto agree = [&](int axis) {
    return norm(minus(a.axes[axis], b.axes[axis])) <= kTolerance &&
           std::abs(a.spacing[axis] - b.spacing[axis]) <= kTolerance * a.spacing[axis];
  };
  return shape(a) == shape(b) && agree(0) && agree(1);
}

/// Each slice joins the first group whose first slice is like it.
class AlikeGroups {
 public:
  void add(Slice slice) {
    const double place = place_of(slice);
    std::size_t first = groups.size();
    const auto end = by_place_.upper_bound(place + kReach);
    for (auto near = by_place_.lower_bound(place - kReach); near != end; ++near) {
      if (near->second < first && are_alike(groups[near->second].front(), slice)) {
        first = near->second;
      }
    }
    if (first == groups.size()) {
      by_place_.emplace(place, first);
      groups.emplace_back();
    }
    groups[first].push_back(std::move(slice));
  }

  std::vector<std::vector<Slice>> groups;

 private:
  static constexpr double kReach = 5 * kTolerance;

  /// Slices that are alike lie within kReach, since each axis and each spacing moves it by about
  /// kTolerance at most. So few groups need comparing, even among thousands.
  static double place_of(const Slice& slice) {
    return dot(slice.axes[0], {0.8, 0.5, 0.3}) + dot(slice.axes[1], {0.2, -0.6, 0.7}) +
           std::asinh(slice.spacing[0]) + 0.7 * std::asinh(slice.spacing[1]) + slice.image->width +
           65536.0 * slice.image->height;
  }

  std::multimap<double, std::size_t> by_place_;
};

/// Opening a file takes as long as it has frames, so the last few stay open.
class OpenFiles {
 public:
  std::vector<float> values_of(const Slice& slice) {
    constexpr std::size_t kMostOpen = 16;
    const Image& image = *slice.image;
    if (open_.size() == kMostOpen && !open_.contains(slice.image)) open_.clear();
    std::vector<float> values(static_cast<std::size_t>(image.width) * image.height);
    open_.try_emplace(slice.image, image).first->second.read(slice, values);
    return values;
  }

 private:
  std::map<std::shared_ptr<const Image>, Pixels> open_;
};

auto order_of(const Slice& slice) { return std::tie(slice.image->instance_number, slice.frame); }

/// Of two slices at one position. An export that is made twice may give the copy a new UID.
bool are_copies(const Slice& a, const Slice& b, OpenFiles& files) {
  if (a.traits != b.traits || order_of(a) != order_of(b) ||
      norm(minus(a.position, b.position)) > kSamePosition) {
    return false;
  }
  if (!a.image->uid.empty() && a.image->uid == b.image->uid) return true;
  try {
    return a.image->unsupported.empty() && b.image->unsupported.empty() &&
           files.values_of(a) == files.values_of(b);
  } catch (const InputError&) {
    return false;  // The damage is reported if this stack is chosen.
  }
}

/// The slices at each position, in order along the normal.
using Positions = std::vector<std::vector<Slice>>;

Positions by_position(std::vector<Slice> slices) {
  const Slice first = slices.front();
  std::ranges::stable_sort(slices, {}, [&](const Slice& slice) { return depth(slice, first); });
  Positions positions;
  for (Slice& slice : slices) {
    if (positions.empty() ||
        depth(slice, first) - depth(positions.back().front(), first) > kSamePosition) {
      positions.emplace_back();
    }
    positions.back().push_back(std::move(slice));
  }
  OpenFiles files;
  const auto copies = [&](const Slice& a, const Slice& b) { return are_copies(a, b, files); };
  for (std::vector<Slice>& here : positions) {
    std::ranges::stable_sort(here, [](const Slice& a, const Slice& b) {
      return order_of(a) != order_of(b) ? order_of(a) < order_of(b) : a.traits < b.traits;
    });
    here.erase(std::unique(here.begin(), here.end(), copies), here.end());
  }
  return positions;
}

/// Splits slices that share positions by each trait in which they differ, from `trait` on, and at
/// last by their order. Traits that vary along a single volume split nothing.
void split(Positions positions, int trait, const std::string& traits, std::vector<Stack>& stacks) {
  const std::size_t repeats = positions.front().size();
  const bool all_repeat = repeats > 1 && std::ranges::all_of(positions, [&](const auto& here) {
                            return here.size() == repeats;
                          });
  if (trait == kTraits) {
    const std::size_t parts = all_repeat ? repeats : 1;
    for (std::size_t part = 0; part < parts; ++part) {
      Stack& stack = stacks.emplace_back();
      stack.traits = parts > 1 ? fmt::format("{}repeat {} ", traits, part + 1) : traits;
      for (std::vector<Slice>& here : positions) {
        for (std::size_t i = part; i < here.size(); i += parts) {
          stack.slices.push_back(std::move(here[i]));
        }
      }
    }
    return;
  }

  std::map<std::string, std::size_t> values;  // Numbered in order of appearance.
  bool differ = false;
  for (const std::vector<Slice>& here : positions) {
    for (const Slice& slice : here) {
      differ |= slice.traits[trait] != here.front().traits[trait];
      values.try_emplace(slice.traits[trait], values.size());
    }
  }
  // A CT has a new acquisition number for each turn of the gantry.
  if (!differ || (trait == kAcquisitionTrait && !(all_repeat && values.size() == repeats))) {
    return split(std::move(positions), trait + 1, traits, stacks);
  }
  std::vector<Positions> parts(values.size());
  for (std::vector<Slice>& here : positions) {
    std::map<std::size_t, std::vector<Slice>> by_part;
    for (Slice& slice : here) {
      const std::size_t part = values.at(slice.traits[trait]);
      by_part[part].push_back(std::move(slice));
    }
    for (auto& [part, slices] : by_part) parts[part].push_back(std::move(slices));
  }
  for (Positions& part : parts) {
    const std::string with_own = traits + part.front().front().traits[trait];
    split(std::move(part), trait + 1, with_own, stacks);
  }
}

}  // namespace

double depth(const Slice& slice, const Slice& first) {
  return dot(slice.position, cross(first.axes[0], first.axes[1]));
}

std::vector<Stack> sort_into_stacks(std::vector<Slice> slices) {
  std::map<int, std::map<std::string, AlikeGroups>> by_number_and_uid;
  for (Slice& slice : slices) {
    AlikeGroups& series = by_number_and_uid[slice.image->series_number][slice.image->series];
    series.add(std::move(slice));
  }
  std::vector<Stack> stacks;
  for (auto& [number, by_uid] : by_number_and_uid) {
    const std::size_t first = stacks.size();
    for (auto& entry : by_uid) {
      for (std::vector<Slice>& group : entry.second.groups) {
        if (group.front().image->no_scan.empty()) {
          split(by_position(std::move(group)), 0, "", stacks);
        } else {
          stacks.push_back({std::move(group)});
        }
      }
    }
    for (std::size_t i = first; i < stacks.size(); ++i) {
      stacks[i].label = stacks.size() > first + 1 ? fmt::format("{}.{}", number, i - first + 1)
                                                  : std::to_string(number);
    }
  }
  return stacks;
}

}  // namespace smalti::dicom
