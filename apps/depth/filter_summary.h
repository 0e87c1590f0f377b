// What `smalti bilateral` and `smalti depth` both report.
#pragma once

#include <fmt/format.h>

#include "command.h"
#include "smalti/filter_files.h"

namespace smalti {

inline Summary summarise_frames(const FilterFiles& files, const FilterReport& report) {
  const bool piped = files.output == "-";
  const double rate = static_cast<double>(report.frames) / report.seconds;
  const std::string frames =
      report.frames == 1 ? ""
                         : fmt::format(", {} frames ({:.1f} done a second)", report.frames, rate);
  return {.json = {{"output", files.output},
                   {"width", report.width},
                   {"height", report.height},
                   {"frames", report.frames},
                   {"seconds", report.seconds},
                   {"filter_seconds", report.filter_seconds},
                   {"device", report.device},
                   {"gpu_kernel_seconds", or_null(report.kernel_seconds)},
                   {"warnings", report.warnings}},
          .text = fmt::format("Wrote {} in {:.2f} s: {} x {} pixels{}, on {}.\n",
                              piped ? "stdout" : files.output, report.seconds, report.width,
                              report.height, frames, report.device),
          .warnings = report.warnings,
          .stdout_taken = piped};
}

}  // namespace smalti
