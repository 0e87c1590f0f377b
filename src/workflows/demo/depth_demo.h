// The depth and bilateral filters on a generated scene, whose truth is known.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "smalti/context.h"

namespace smalti {

struct DepthDemo {
  struct Case {
    std::string name;  ///< "coded", "sensor", "enlarged" or "bilateral".
    std::string description;
    /// In dB, against the truth, where the input has a reading. Enlarged depth is compared with
    /// repeating each pixel.
    double psnr_before = 0;
    double psnr_after = 0;
    double filter_seconds = 0;
  };

  /// In the order of the picture's rows.
  std::vector<Case> cases;
  std::filesystem::path picture;
};

/// Makes `folder`, and writes into it depth.png, a picture of all cases, and their files in depth/.
/// `force` allows files of those names to be replaced.
DepthDemo run_depth_demo(const std::filesystem::path& folder, bool force, const Context& context);

}  // namespace smalti
