#include <algorithm>

#include "core/execution.h"
#include "io/nuclei/database_reader.h"
#include "io/photo/photo_folder.h"
#include "smalti/nuclei_results.h"
#include "workflows/nuclei_results/result_sink.h"

namespace smalti {

bool is_nuclei_result(const std::string& path) {
  return folded_name(path).ends_with(".sqlite") || is_database(path);
}

NucleiStatistics convert_nuclei_result(const std::string& path, const NucleiResultOptions& options,
                                       const Context& context) {
  NucleiStatistics statistics;
  run_job(context, [&] {
    DatabaseReader reader(path);
    ResultSink sink(options, reader.source(), {path});
    Progress progress(context, "converting", std::max<std::int64_t>(reader.last_id(), 0));
    for (auto nuclei = reader.read(); !nuclei.empty(); nuclei = reader.read()) {
      sink.add(nuclei);
      progress.advance(nuclei.size());
    }
    statistics = sink.finish();
  });
  return statistics;
}

}  // namespace smalti
