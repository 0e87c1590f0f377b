#include <algorithm>

#include "core/file_option.h"
#include "core/option_types.h"
#include "smalti/nuclei_results.h"

namespace smalti {

OptionTable option_table(GradeOptions& options) {
  return {
      number_option("normal-area", "The area of a normal nucleus in um^2, for a grade",
                    options.normal_area, 1, 1000),
      input_option("normal-region", "GEOJSON", "Normal tissue, whose median area is the normal one",
                   options.normal_region),
      number_option("grade-factor", "Enlarged means over this many times the normal area",
                    options.factor, 1, 10),
      input_option("grade-region", "GEOJSON", "Count only the nuclei in these polygons",
                   options.region),
      number_option("grade-min-area", "Count only nuclei of at least this many um^2",
                    options.min_area, 0, 1000),
      number_option("grade-max-elongation", "Count only nuclei at most this much longer than wide",
                    options.max_elongation, 1, 100),
  };
}

OptionTable option_table(NucleiResultOptions& options) {
  OptionTable table{
      with_role(FileRole::kOutput,
                {"output", "FILE",
                 "A .csv, .geojson, .geojson.gz or .sqlite; for a plain image also labels (.png, "
                 ".tif) or "
                 "an overlay (.jpg)",
                 [] { return std::string(); },
                 [&options](std::string_view path) { options.outputs.emplace_back(path); }}),
      output_option("overlay", "FILE", "The plain image with the nuclei outlined", options.overlay),
      output_option("map", "PNG", "A map of where enlarged nuclei are", options.map),
      input_option("region", "GEOJSON", "Keep only the nuclei centred in these polygons",
                   options.region),
  };
  std::ranges::move(option_table(options.grade), std::back_inserter(table));
  table.push_back(flag_option("force", "Replace existing outputs", options.force));
  return table;
}

OptionTable option_table(NucleiScoreOptions& options) {
  return {number_option("mpp", "Micrometres a pixel; by default from the data set's mpp.csv",
                        options.mpp, kFinestPixel, kCoarsestPixel)};
}

}  // namespace smalti
