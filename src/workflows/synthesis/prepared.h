// Reading the volumes that `smalti atlas build` left. If one is missing or damaged, each function
// throws an InputError that says how to mend the atlas.
#pragma once

#include "workflows/synthesis/manifest.h"
#include "workflows/synthesis/pair.h"

namespace smalti::synthesis {

/// The mean of a prepared atlas's sources, whose world is the common space.
struct Template {
  Volume volume;
  Mask head;
};

Template read_template(const PreparedPaths& paths);

Mask read_prepared_head(const PreparedPaths& paths, const AtlasContents& contents,
                        const std::string& subject);
Source read_prepared_source(const PreparedPaths& paths, const AtlasContents& contents,
                            const std::string& subject);
Pair read_prepared_pair(const PreparedPaths& paths, const AtlasContents& contents,
                        const std::string& subject);

/// The subject's volumes, whose headers are read.
SubjectFiles prepared_files(const PreparedPaths& paths, const AtlasContents& contents,
                            const std::string& subject);

}  // namespace smalti::synthesis
