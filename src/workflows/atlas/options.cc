#include "methods/synthesis/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/file_option.h"
#include "core/option_types.h"
#include "smalti/atlas.h"
#include "workflows/synthesis/atlas.h"
#include "workflows/synthesis/text.h"

namespace smalti {
namespace {

Option counts_option(std::vector<int>& counts) {
  return {"counts", "N,N-M",
          "The numbers of subjects that vote; usually 1, 2, 4 and so on, and all",
          [&counts] { return fmt::to_string(fmt::join(counts, ",")); },
          [&counts](std::string_view text) {
            constexpr int kMost = 100'000;
            counts.clear();
            for (const std::string& part : synthesis::split(text, ',')) {
              const std::vector<std::string> ends = synthesis::split(part, '-');
              const int first = parse_integer(ends.front()).value_or(0);
              const int last = parse_integer(ends.back()).value_or(0);
              if (ends.size() > 2 || first < 1 || last < first ||
                  last - first >= kMost - std::ssize(counts)) {
                reject_option("counts", "a list of numbers from 1, such as 1-4,8", text);
              }
              for (int more = 0; more <= last - first; ++more) counts.push_back(first + more);
            }
          }};
}

Option searches_option(std::vector<Window>& searches) {
  return {"search", "N,XxYxZ", "The search windows to compare; usually 7,9,11, or 3,5,7 for labels",
          [&searches] {
            std::vector<std::string> texts(searches.size());
            std::ranges::transform(searches, texts.begin(), synthesis::window_text);
            return fmt::to_string(fmt::join(texts, ","));
          },
          [&searches](std::string_view text) {
            searches.clear();
            for (const std::string& part : synthesis::split(text, ',')) {
              SynthesisOptions one;
              set_option(option_table(one), "search", part);
              if (one.search) searches.push_back(*one.search);
            }
          }};
}

}  // namespace

OptionTable option_table(AtlasBuild& build) {
  const OptionTable names = synthesis::name_options(build.from, build.to);
  return {
      output_option("output", "DIR", "A new folder, or a prepared atlas to add to", build.output),
      names[0],
      names[1],
      synthesis::kind_option("What the volumes to synthesise are", build.kind),
      flag_option("aligned", "Trust the headers to place each subject's scans on each other",
                  build.aligned),
      flag_option("force", "Prepare again the subjects that have changed or are damaged",
                  build.force),
  };
}

OptionTable option_table(AtlasStudy& study, SynthesisOptions& options) {
  const OptionTable names = synthesis::name_options(study.from, study.to);
  OptionTable table{
      names[0],
      names[1],
      counts_option(study.counts),
      searches_option(study.searches),
      integer_option("targets", "Leave out only so many subjects in turn", study.targets, 1,
                     1'000'000),
      synthesis::aligned_option(study.aligned),
      output_option("output", "FILE", "Also write the table, as .csv", study.output),
      output_option("plot", "FILE", "Also draw it, as .svg", study.plot),
      flag_option("force", "Replace outputs that exist", study.force),
  };
  std::ranges::copy_if(option_table(options), std::back_inserter(table),
                       [](const Option& option) { return option.name != "search"; });
  return table;
}

}  // namespace smalti
