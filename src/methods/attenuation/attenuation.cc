#include "smalti/attenuation.h"

#include <algorithm>
#include <string>

#include "core/execution.h"
#include "core/option_types.h"
#include "smalti/huge_pages.h"

namespace smalti {
namespace {

/// Above `bend` HU, the attenuation is slope (HU + 1000) + offset.
struct BoneLine {
  int kvp;
  float slope;
  float offset;
  float bend;
};

constexpr BoneLine kBoneLines[] = {
    {80, 3.64e-5F, 6.26e-2F, 50},  {100, 4.43e-5F, 5.44e-2F, 52}, {110, 4.92e-5F, 4.88e-2F, 43},
    {120, 5.10e-5F, 4.71e-2F, 47}, {130, 5.51e-5F, 4.24e-2F, 37}, {140, 5.64e-5F, 4.08e-2F, 30},
};
constexpr float kSoftSlope = 9.6e-5F;

void convert(std::span<const float> hounsfield, BoneLine bone, float* to) {
  for (const float value : hounsfield) {
    const bool is_bone = value > bone.bend;
    const float slope = is_bone ? bone.slope : kSoftSlope;
    *to++ = std::max(slope * (value + 1000) + (is_bone ? bone.offset : 0), 0.0F);
  }
}

}  // namespace

OptionTable option_table(AttenuationOptions& options) {
  std::vector<std::pair<std::string, int>> voltages;
  for (const BoneLine& line : kBoneLines) voltages.emplace_back(std::to_string(line.kvp), line.kvp);
  Option kvp = choice_option<int>("kvp", "The CTs' tube voltage, for the attenuation", options.kvp,
                                  voltages);
  // So that validate() sees a voltage that is none of the choices.
  kvp.get = [&options] { return std::to_string(options.kvp); };
  return {kvp};
}

std::vector<float> attenuation(std::span<const float> hounsfield, const AttenuationOptions& options,
                               const Context& context) {
  AttenuationOptions checked = options;
  validate(option_table(checked));
  const BoneLine bone = *std::ranges::find(kBoneLines, options.kvp, &BoneLine::kvp);
  std::vector<float> result = large_vector<float>(hounsfield.size());
  run_on_processor("attenuation", context, [&] {
    constexpr std::size_t kPiece = 1 << 16;
    parallel_for((result.size() + kPiece - 1) / kPiece, [&](std::size_t piece) {
      const std::size_t first = piece * kPiece;
      convert(hounsfield.subspan(first, std::min(kPiece, result.size() - first)), bone,
              &result[first]);
    });
  });
  return result;
}

}  // namespace smalti
