#include "smalti/nuclei_files.h"

#include "core/option_types.h"
#include "workflows/nuclei/slide_job.h"

namespace smalti {

OptionTable option_table(NucleiFiles& files) {
  OptionTable table = option_table(files.results);
  table.push_back(number_option("mpp", "Micrometres a pixel, in place of what the file says",
                                files.mpp, kFinestPixel, kCoarsestPixel));
  return table;
}

NucleiReport nuclei_files(const NucleiFiles& files, const NucleiOptions& options,
                          const Context& context) {
  cluster::Team alone;
  return nuclei::run_slide(alone, files, options, context);
}

}  // namespace smalti
