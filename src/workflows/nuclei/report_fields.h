// The members of reports, for io/packet.h. A folder's record of finished slides holds them, so
// kRecordVersion in folder_record.cc changes with them.
#pragma once

#include <tuple>

#include "workflows/nuclei/slide_job.h"

namespace smalti {

inline auto fields(SizeDistribution& s) {
  return std::tie(s.mean, s.p5, s.p25, s.median, s.p75, s.p95, s.histogram);
}

inline auto fields(NucleiStatistics& s) {
  return std::tie(s.nuclei, s.counted, s.sizes, s.enlarged_above, s.grade, s.grade_failure,
                  s.earlier_regions, s.warnings);
}

inline auto fields(NucleiReport& r) {
  return std::tie(r.format, r.width, r.height, r.mpp, r.tissue_area, r.tiles, r.resumed_tiles,
                  r.summary, r.statistics, r.device, r.warnings, r.seconds);
}

namespace nuclei {

inline auto fields(RankReport& r) {
  return std::tie(r.host, r.device, r.threads, r.tiles, r.bands, r.seconds, r.bytes, r.peak_memory);
}

}  // namespace nuclei
}  // namespace smalti
